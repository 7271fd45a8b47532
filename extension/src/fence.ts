// The engine judges each request of a tab that it has set up. The fence stops what it can't see: a popup's first requests,
// and those of service workers. It concerns only the hosts that guarded clients have been on.

import { seal } from '../../internal/browser/inject/src/seal';
import { type Guard, ignore, save, state } from './state';

type Rule = chrome.declarativeNetRequest.Rule;
type Condition = Rule['condition'];

const NO_TAB = -1;
const SAFE_METHODS: Condition['excludedRequestMethods'] = ['get', 'head', 'options'];
/** How long a page that has gone may still be sending. */
const PARTING_TIME = 1000;

/** The guards of clients that have just left. */
const lingering = new Set<Guard>();
/** Tabs whose page the fence has stopped. They are loaded again once it is known whose they are. */
const stopped = new Set<number>();
/** Tabs that a held tab has opened, and that are not attached yet. */
export const arriving = new Set<number>();
/** The tabs that the worker has heard of. Chrome lists a popup before it says who opened it. */
const announced = new Set<number>();
const listed = chrome.tabs.query({}).then((tabs) => tabs.forEach(({ id = NO_TAB }) => announced.add(id)));
let queue: Promise<unknown> = Promise.resolve();
let hasRules = true; // a former worker may have left some

function isKnown(tabId: number): boolean {
  return announced.has(tabId) && !arriving.has(tabId) && !state.held[tabId]?.fresh;
}

function hostOf(url = ''): string {
  return /^https?:/.test(url) ? new URL(url).hostname : '';
}

async function rules(): Promise<Rule[]> {
  const guards = [...Object.values(state.guards), ...lingering];
  const hostsOf = (some: Guard[]) => [...new Set(some.flatMap((guard) => guard.hosts))];
  const [writes, pages] = [hostsOf(guards.filter((guard) => guard.writes)), hostsOf(guards)];
  if (pages.length === 0) return [];

  await listed;
  const tabs = (await chrome.tabs.query({})).map((tab) => ({ id: tab.id ?? NO_TAB, host: hostOf(tab.url) })).filter(({ id }) => isKnown(id));
  const known = tabs.map(({ id }) => id);
  const theirs = tabs.filter(({ id }) => !state.held[id]);
  // A worker serves every tab of its site, so it is left alone while the person has one.
  const unshared = writes.filter((host) => !theirs.some((tab) => `.${tab.host}`.endsWith(`.${host}`)));
  const conditions: Condition[] = [
    { initiatorDomains: pages, excludedTabIds: [NO_TAB, ...known], resourceTypes: ['main_frame'] },
    { initiatorDomains: unshared, tabIds: [NO_TAB], excludedRequestMethods: SAFE_METHODS },
    // Unless some type is named, a rule leaves out whole pages.
    { initiatorDomains: writes, excludedTabIds: [NO_TAB, ...known], excludedRequestMethods: SAFE_METHODS, excludedResourceTypes: ['image'] },
  ];
  return conditions.flatMap((condition, i) => (condition.initiatorDomains?.length ? [{ id: i + 1, action: { type: 'block' }, condition }] : []));
}

/** Brings the rules up to date with the tabs and the guards. */
export function updateRules(): Promise<void> {
  const updated = queue.then(async () => {
    const addRules = await rules();
    if (hasRules || addRules.length > 0) await chrome.declarativeNetRequest.updateSessionRules({ removeRuleIds: [1, 2, 3], addRules });
    hasRules = addRules.length > 0;
  });
  queue = updated.catch(ignore);
  return updated;
}

export function isGuarded(client: string): boolean {
  return client in state.guards;
}

/** Extends the fence to a host that a client is about to load. */
export async function addHost(client: string, url?: string): Promise<void> {
  const guard = state.guards[client];
  const host = hostOf(url);
  if (!guard || !host || guard.hosts.includes(host)) return;
  guard.hosts.push(host);
  await Promise.all([save(), updateRules()]);
}

export function stopsWrites(client: string): boolean {
  return state.guards[client]?.writes ?? false;
}

/** Keeps a tab's page from sending anything, for the time between the debugger's going and its own. */
export async function sealTab(tabId: number): Promise<void> {
  const sealed = chrome.scripting.executeScript({ target: { tabId, allFrames: true }, func: seal, injectImmediately: true }).catch(ignore);
  await Promise.race([sealed, new Promise((resolve) => setTimeout(resolve, PARTING_TIME))]);
}

export function removeGuard(client: string): void {
  const guard = state.guards[client];
  if (!guard) return;
  Reflect.deleteProperty(state.guards, client);
  lingering.add(guard);
  setTimeout(() => lingering.delete(guard) && void updateRules(), PARTING_TIME);
}

/** Takes note of a page that was stopped. One of the person's own was caught only because its tab was too new to be known. */
export async function onStopped(tabId: number, isNew: boolean): Promise<void> {
  if (!hasRules || !isNew) return;
  stopped.add(tabId);
  if (isKnown(tabId)) await admit(tabId);
}

/** Takes note of a new tab, once the event that would name its opener has had time to come. */
export async function onTabCreated(tabId: number): Promise<void> {
  await chrome.tabs.get(tabId);
  announced.add(tabId);
  if (isKnown(tabId)) await admit(tabId);
}

/** Lets a tab through that the engine now guards, or that is the person's. */
export async function admit(tabId: number): Promise<void> {
  await updateRules();
  if (!stopped.delete(tabId)) return;
  await (state.held[tabId] ? chrome.debugger.sendCommand({ tabId }, 'Page.reload') : chrome.tabs.reload(tabId)).catch(ignore);
}
