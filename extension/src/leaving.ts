// A recording stops when the person turns to another tab. The page can't tell, since the engine has it work as if in front.

import { emitEvent } from './link';
import { ignore, state } from './state';

/** How long a tab that a held one has opened may take to be attached. */
const ADOPTION_TIME = 700;

/** Tells the clients that hold a tab of a window that the person has turned to one which is not theirs. */
export async function noticeLeaving({ tabId, windowId }: { tabId: number; windowId: number }): Promise<void> {
  const held = Object.entries(state.held);
  if (held.length === 0) return;
  const tab = await chrome.tabs.get(tabId).catch(ignore);
  if (tab?.openerTabId !== undefined && !state.held[tabId]) await new Promise((resolve) => setTimeout(resolve, ADOPTION_TIME));
  const inWindow = new Set((await chrome.tabs.query({ windowId })).map(({ id }) => String(id)));
  const clients = new Set(held.filter(([id]) => inWindow.has(id)).map(([, { client }]) => client));
  for (const client of clients) if (state.held[tabId]?.client !== client) emitEvent(client, 'Relay.left', {});
}
