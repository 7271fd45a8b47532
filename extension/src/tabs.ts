// The tabs that the agent has: how it comes by them, and how they leave it. No other tab is ever attached to.

import * as fence from './fence';
import { mark, ownGroup, unmark } from './group';
import { emitEvent } from './link';
import * as paused from './paused';
import { whyNot } from './refusals';
import { lost } from './salvage';
import { type Held, ignore, messageOf, save, state, tabsOf } from './state';

async function attach(client: string, tabId: number, given: boolean, popup?: { openerId: string; url: string }): Promise<string> {
  let tab: chrome.tabs.Tab | undefined;
  try {
    tab = await chrome.tabs.get(tabId);
    await chrome.debugger.attach({ tabId }, '1.3');
  } catch (error) {
    throw new Error(whyNot(tab?.url ?? '', messageOf(error)), { cause: error });
  }
  const held: Held = (state.held[tabId] = { client, target: '', given, formerGroup: -1, fresh: true });
  try {
    const { targetInfo } = (await chrome.debugger.sendCommand({ tabId }, 'Target.getTargetInfo')) as { targetInfo: { targetId: string; url: string } };
    held.target = targetInfo.targetId;
    if (given) held.formerGroup = state.offered[tabId]?.formerGroup ?? (await ownGroup(tab));
    Reflect.deleteProperty(state.offered, tabId);
    if (given) await fence.addHost(client, tab.url);
    void mark(tab, tabId).then((group) => {
      held.group = group;
      return state.held[tabId] === held ? save() : unmark(tabId, held.formerGroup);
    });
    await save();
    const info = { targetId: held.target, type: 'page', url: targetInfo.url || 'about:blank', ...popup };
    emitEvent(client, 'Target.attachedToTarget', { sessionId: String(tabId), targetInfo: info });
    return held.target;
  } catch (error) {
    await release(tabId);
    throw error;
  }
}

/** Opens a blank tab behind the one that the person is looking at. */
export async function open(client: string): Promise<string> {
  const url = 'about:blank';
  const tab = await chrome.tabs.create({ url, active: false }).catch(async () => (await chrome.windows.create({ url, focused: false }))?.tabs?.[0]);
  if (tab?.id === undefined) throw new Error('the browser made no tab');
  try {
    return await attach(client, tab.id, false);
  } catch (error) {
    await chrome.tabs.remove(tab.id).catch(ignore);
    throw error;
  }
}

/** Takes a tab that the person has given or, with no id, the one that they offered first. */
export async function take(client: string, wanted?: number): Promise<string> {
  const tabId = wanted ?? Object.keys(state.offered).map(Number)[0];
  if (tabId === undefined) return '';
  const held = state.held[tabId];
  if (held?.client === client) return held.target;
  if (!state.given.includes(tabId) && !state.offered[tabId]) throw new Error('the person has not given it to errand');
  try {
    return await attach(client, tabId, true);
  } catch (error) {
    await withdraw(tabId);
    throw error;
  }
}

/** Reports whether no client has a tab. One whose turn or daemon has just ended gets a moment to let go. */
export async function comesFree(tabId: number): Promise<boolean> {
  for (let waits = 0; state.held[tabId] && waits < 30; waits++) await new Promise((later) => setTimeout(later, 50));
  return !state.held[tabId];
}

/** Marks a tab for the next client that takes offers. */
export async function offer(tab: chrome.tabs.Tab, tabId: number, clients: string[]): Promise<void> {
  if (state.held[tabId] || state.offered[tabId]) return;
  const formerGroup = await ownGroup(tab);
  await mark(tab, tabId);
  state.offered[tabId] = { formerGroup };
  await save();
  for (const client of clients) emitEvent(client, 'Relay.offered', {});
}

async function withdraw(tabId: number): Promise<void> {
  const offered = state.offered[tabId];
  Reflect.deleteProperty(state.offered, tabId);
  if (offered) await Promise.all([save(), unmark(tabId, offered.formerGroup)]);
}

/** Attaches to a tab that a held one has opened. */
export async function adopt(tabId: number, opener: Held, url: string): Promise<void> {
  fence.arriving.add(tabId);
  void fence.updateRules();
  await attach(opener.client, tabId, false, { openerId: opener.target, url: url || 'about:blank' }).catch(ignore); // a download's tab has gone by now
  fence.arriving.delete(tabId);
}

function forget(tabId: number, held: Held, fate: string): void {
  Reflect.deleteProperty(state.held, tabId);
  paused.forget(tabId);
  if (held.given) state.given = state.given.filter((id) => id !== tabId);
  void save();
  emitEvent(held.client, 'Target.detachedFromTarget', { sessionId: String(tabId), fate });
}

const MAX_WRITE_URLS = 20;

/** Notes an address that a tab must not load a second time, because loading it is a write. */
export function neverReload(tabId: number, url: string): Promise<void> {
  const held = state.held[tabId];
  if (held) held.writeUrls = [...(held.writeUrls ?? []), url].slice(-MAX_WRITE_URLS);
  return save();
}

/** Gives a page's own address if that is safe to load again, and otherwise its site's. */
function safeToLoad(held: Held, url: string): string {
  const [withoutFragment = ''] = url.split('#');
  return held.writeUrls?.includes(withoutFragment) ? new URL(url).origin : url;
}

/** Replaces a tab's page with a fresh one. */
async function loadAgain(tabId: number, held: Held): Promise<void> {
  const { url = '' } = await chrome.tabs.get(tabId);
  const safeUrl = safeToLoad(held, url);
  await (safeUrl === url ? chrome.tabs.reload(tabId) : chrome.tabs.update(tabId, { url: safeUrl }));
}

/** Leaves a tab that the debugger is no longer on to the person. */
async function handBack(tabId: number, held: Held, sealed: boolean, regroup = true): Promise<void> {
  // The page has the guard's script in it, and may hold a write that it would try again.
  if (sealed) void loadAgain(tabId, held).catch(ignore);
  if (regroup && held.group !== undefined) await unmark(tabId, held.formerGroup);
}

/** Detaches from a tab, and leaves it open. */
export async function release(tabId: number, fate = 'was handed back to the person', regroup = true): Promise<void> {
  const held = state.held[tabId];
  if (!held) return;
  const sealed = fence.stopsWrites(held.client);
  if (sealed) await fence.sealTab(tabId);
  await paused.failAll(tabId);
  if (state.held[tabId] !== held) return;
  const detached = chrome.debugger.detach({ tabId }).catch(ignore);
  forget(tabId, held, fate);
  await detached;
  await handBack(tabId, held, sealed, regroup);
}

/** Closes a tab that the agent opened, and hands back one that it was given. */
export async function close(tabId: number): Promise<void> {
  const held = state.held[tabId];
  if (!held || held.given) return release(tabId);
  if (fence.stopsWrites(held.client)) await fence.sealTab(tabId);
  await paused.failAll(tabId);
  // Unlike tabs.remove, this lets no beforeunload handler keep the tab open.
  await chrome.debugger.sendCommand({ tabId }, 'Target.closeTarget', { targetId: held.target }).catch(() => chrome.tabs.remove(tabId).catch(ignore));
}

/** Clears up after the clients that have gone. */
export async function keepOnly(clients: string[]): Promise<void> {
  const known = new Set([...Object.values(state.held).map((held) => held.client), ...Object.keys(state.guards)]);
  for (const client of known) {
    if (clients.includes(client)) continue;
    await Promise.all(tabsOf(client).map(close));
    fence.removeGuard(client);
    await save();
  }
}

/** The person has cancelled the debugging bar. Each parked write has failed by now, and nothing guards the tab any more. */
async function onCancelled(tabId: number, held: Held): Promise<void> {
  const parked = paused.parkedIn(tabId);
  emitEvent(held.client, 'Relay.stopped', {});
  forget(tabId, held, 'was taken back by the person');
  const navigation = parked.find((request) => request.navigates);
  if (navigation) {
    // The tab shows an error in place of the write's answer, and to reload that would send the write.
    const pageUrl = (await navigation.pageUrl) || 'about:blank';
    await chrome.tabs.update(tabId, { url: safeToLoad(held, pageUrl) }).catch(ignore);
    return handBack(tabId, held, false);
  }
  // The page may try a failed write again.
  const mustSeal = parked.length > 0 || fence.stopsWrites(held.client);
  if (mustSeal) await fence.sealTab(tabId);
  await handBack(tabId, held, mustSeal);
}

export async function onDetach(tabId: number, reason: string): Promise<void> {
  const held = state.held[tabId];
  if (!held) return;
  if (reason === 'canceled_by_user') return onCancelled(tabId, held);
  const tab = await chrome.tabs.get(tabId).catch(ignore);
  if (state.held[tabId] !== held) return;
  if (!tab) return forget(tabId, held, '');
  // Chrome says only that the target closed. Another try has it give its reason.
  const complaint = await chrome.debugger.attach({ tabId }, '1.3').then(() => chrome.debugger.detach({ tabId }).then(() => 'the browser ended the link to it'), messageOf);
  const closed = complaint.includes('No tab with');
  if (!closed && !held.given) lost.set(tabId, held.client);
  forget(tabId, held, closed ? '' : `can't be controlled any more: ${whyNot(tab.pendingUrl ?? tab.url ?? '', complaint)}`);
  if (!closed) await unmark(tabId, held.formerGroup);
}

/** Dragging a tab out of the group takes it back. */
export async function onRegrouped(tabId: number): Promise<void> {
  const group = state.held[tabId]?.group;
  if (group === undefined && !state.offered[tabId]) return;
  const tab = await chrome.tabs.get(tabId).catch(ignore); // a tab also leaves its group as it closes
  if (!tab || (tab.groupId >= 0 && (await ownGroup(tab)) < 0)) return;
  Reflect.deleteProperty(state.offered, tabId);
  await release(tabId, 'was taken back by the person', false);
  await save();
}

export function onRemoved(tabId: number): void {
  lost.delete(tabId);
  if (!state.given.includes(tabId) && !state.offered[tabId]) return;
  state.given = state.given.filter((id) => id !== tabId);
  Reflect.deleteProperty(state.offered, tabId);
  void save();
}
