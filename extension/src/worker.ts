// The service worker relays between the daemon and the tabs that the agent has. It decides nothing about pages.

import * as badge from './badge';
import * as downloads from './downloads';
import * as fence from './fence';
import { noticeLeaving } from './leaving';
import * as link from './link';
import * as menus from './menus';
import type { Request } from './messages';
import * as protocol from './protocol';
import { ignore, loaded, messageOf, save, state } from './state';
import * as tabs from './tabs';

/** How long after its opening a tab counts as new to the fence. */
const NEW_TAB_TIME = 3000;
const BUSY = 'errand is already at work in that tab, for another chat or a command. Finish or stop that first, or use another tab.';

let clients: string[] = [];
const newTabs = new Set<number>();

const ready = loaded.then(() => {
  link.start({
    run: protocol.run,
    keepOnly(left) {
      clients = left;
      void tabs.keepOnly(left);
    },
  });
  link.connect();
  void fence.updateRules();
  void badge.poll();
});

/** Listeners must be added at once, but can act only when the state is loaded. They keep their order. */
function whenReady<A extends unknown[]>(listener: (...args: A) => unknown): (...args: A) => undefined {
  return (...args) => void ready.then(() => listener(...args));
}

async function answer(request: Request): Promise<unknown> {
  await ready;
  if (request.type === 'daemon') {
    const found = await link.findDaemon();
    if ('url' in found) link.connect(true);
    return found;
  }
  if (request.type === 'free' && !(await tabs.comesFree(request.tabId))) return { error: BUSY };
  if (request.type === 'give') await give(request.tabId);
  if (request.type === 'watch') await badge.watch(request.conversation, request.daemon);
  if (request.type === 'unwatch') await badge.unwatch(request.conversation);
  return { done: true };
}

async function give(tabId: number): Promise<void> {
  if (!state.given.includes(tabId)) state.given.push(tabId);
  await save();
  link.connect(true);
}

chrome.runtime.onMessage.addListener((request: Request, sender, reply) => {
  // Scripts that the panel puts into pages have this extension's id too, but not its origin.
  if (sender.origin !== location.origin || !['daemon', 'give', 'free', 'watch', 'unwatch'].includes(request.type)) return false;
  answer(request).then(reply, (error: unknown) => reply({ error: messageOf(error) }));
  return true;
});

function setUp(): void {
  void chrome.alarms.create('pending', { periodInMinutes: 0.5 });
  void chrome.sidePanel.setPanelBehavior({ openPanelOnActionClick: true });
  menus.create();
}

chrome.runtime.onInstalled.addListener(setUp);
chrome.runtime.onStartup.addListener(setUp);
chrome.alarms.onAlarm.addListener(whenReady(() => link.connect()));
// Somebody who has typed a command and turns to the browser needn't wait for the alarm.
chrome.windows.onFocusChanged.addListener(whenReady((windowId) => windowId >= 0 && link.connect()));
chrome.contextMenus.onClicked.addListener(menus.onSelection);
chrome.contextMenus.onClicked.addListener(
  whenReady(({ menuItemId }, tab) => {
    if (menuItemId !== 'give') return false;
    link.connect(true);
    return tab?.id !== undefined && tab.id >= 0 && tabs.offer(tab, tab.id, clients);
  }),
);

chrome.debugger.onEvent.addListener(whenReady(protocol.onEvent));
chrome.debugger.onDetach.addListener(whenReady(({ tabId = -1 }, reason) => tabs.onDetach(tabId, reason)));
chrome.downloads.onCreated.addListener(whenReady(downloads.onCreated));
chrome.downloads.onChanged.addListener(whenReady(({ id }) => downloads.onChanged(id)));

chrome.webNavigation.onCreatedNavigationTarget.addListener(
  whenReady(({ sourceTabId, tabId, url }) => {
    const opener = state.held[sourceTabId];
    if (!opener) return;
    downloads.expect(opener, url);
    void tabs.adopt(tabId, opener, url);
  }),
);
chrome.webNavigation.onErrorOccurred.addListener(
  whenReady(({ tabId, frameId, error }) => frameId === 0 && error === 'net::ERR_BLOCKED_BY_CLIENT' && fence.onStopped(tabId, newTabs.delete(tabId))),
);
chrome.tabs.onCreated.addListener(
  whenReady(({ id = -1 }) => {
    newTabs.add(id);
    setTimeout(() => newTabs.delete(id), NEW_TAB_TIME);
    return fence.onTabCreated(id).catch(ignore);
  }),
);
chrome.tabs.onUpdated.addListener(
  whenReady((tabId, change) => {
    if (change.groupId !== undefined) void tabs.onRegrouped(tabId);
    if (change.url) void fence.updateRules();
  }),
);
chrome.tabs.onActivated.addListener(whenReady(noticeLeaving));
chrome.tabs.onRemoved.addListener(whenReady(tabs.onRemoved));
