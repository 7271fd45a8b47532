// Makes chrome.debugger look like a browser's own debugging port. A tab's session is named by its id, and one within it "id:session".

import * as downloads from './downloads';
import * as fence from './fence';
import { type Call, type Command, emit } from './link';
import * as paused from './paused';
import { salvage } from './salvage';
import { messageOf, save, state, tabsOf } from './state';
import * as tabs from './tabs';

type Params = Record<string, unknown>;

function tabOf(client: string, params: Params): number {
  const tabId = tabsOf(client).find((id) => state.held[id]?.target === params['targetId'] || String(id) === params['sessionId']);
  if (tabId === undefined) throw new Error('No target with given id found');
  return tabId;
}

/** The commands for the browser itself, which chrome.debugger doesn't offer. */
const browser: Record<string, (client: string, params: Params) => unknown> = {
  'Browser.getVersion': () => ({ product: /\w*Chrome\/[\d.]+/.exec(navigator.userAgent)?.[0] }),
  'Browser.setDownloadBehavior': () => ({}),
  'Target.setAutoAttach': () => ({}),
  'Target.createTarget': async (client) => ({ targetId: await tabs.open(client) }),
  'Target.closeTarget': (client, params) => tabs.close(tabOf(client, params)),
  'Target.detachFromTarget': (client, params) => tabs.release(tabOf(client, params)),
  'Target.getTargetInfo': async (client, params) => {
    if (!params['targetId']) return {};
    const { title, url } = await chrome.tabs.get(tabOf(client, params));
    return { targetInfo: { title, url } };
  },
  'Relay.take': async (client, params) => ({ targetId: await tabs.take(client, params['tabId'] as number | undefined) }),
  'Relay.salvage': (client, params) => salvage(client, params['tabId'] as number, params['loaded'] === true),
  'Relay.neverReload': (client, params) => tabs.neverReload(tabOf(client, params), String(params['url'])),
  'Relay.guard': (client, params) => {
    const guard = (state.guards[client] ??= { writes: false, hosts: [] });
    guard.writes = params['writes'] === true;
    return save();
  },
};

async function perform(client: string, { sessionId, method, params = {} }: Call): Promise<unknown> {
  if (!sessionId) {
    const command = browser[method];
    if (!command) throw new Error("the extension can't do that in a person's own browser");
    return command(client, params);
  }
  const [tab, inner] = sessionId.split(':');
  const tabId = Number(tab);
  const held = state.held[tabId];
  if (held?.client !== client) throw new Error('Session with given id not found.');
  if (method.startsWith('Fetch.') && fence.isGuarded(client)) {
    const requestId = String(params['requestId']);
    const url = paused.documentUrl(tabId, requestId);
    if (url && method === 'Fetch.continueRequest') await fence.addHost(client, url);
    paused.onCommand(tabId, requestId, params['url']);
  }
  const reply = chrome.debugger.sendCommand({ tabId, sessionId: inner }, method, params);
  if (held.fresh && method === 'Runtime.runIfWaitingForDebugger') {
    held.fresh = false;
    await Promise.all([reply, save(), fence.admit(tabId)]);
  }
  return reply;
}

/** Chrome hands the protocol's errors over as JSON. */
function refusal(error: unknown): { message: string } {
  const message = messageOf(error);
  if (message.startsWith('{')) return JSON.parse(message) as { message: string };
  // The event that says why follows.
  return { message: /Detached while|not attached/.test(message) ? 'Inspected target navigated or closed' : message };
}

export function run({ n, client, call }: Command): void {
  perform(client, call).then(
    (result) => emit(client, { id: call.id, result: result ?? {} }, n),
    (error: unknown) => emit(client, { id: call.id, error: refusal(error) }, n),
  );
}

export function onEvent({ tabId = -1, sessionId }: chrome.debugger.DebuggerSession, method: string, given: object = {}): void {
  const held = state.held[tabId];
  if (!held) return;
  const params = given as Params;
  if (method === 'Target.attachedToTarget' || method === 'Target.detachedFromTarget') {
    params['sessionId'] = `${tabId}:${String(params['sessionId'])}`;
  } else if (method === 'Page.downloadWillBegin') {
    downloads.expect(held, String(params['url']), String(params['frameId']), String(params['suggestedFilename']));
  } else if (method === 'Fetch.requestPaused' && fence.isGuarded(held.client)) {
    paused.add(tabId, held, sessionId, given as paused.PausedEvent);
  }
  emit(held.client, { sessionId: sessionId ? `${tabId}:${sessionId}` : String(tabId), method, params });
}
