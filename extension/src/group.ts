// The tab group that shows the person which tabs the agent has.

import { ignore, state } from './state';

const TITLE = 'errand';
let queue: Promise<unknown> = Promise.resolve();

/** Puts a tab in its window's group, and gives that. Pinned tabs and popup windows can have none. */
export function mark(tab: chrome.tabs.Tab, tabId: number): Promise<number | undefined> {
  // One at a time, or two new tabs would each make a group.
  const marked = queue.then(async () => {
    if (tab.pinned) return undefined;
    const [existing] = await chrome.tabGroups.query({ windowId: tab.windowId, title: TITLE });
    if (existing) return chrome.tabs.group({ tabIds: tabId, groupId: existing.id });
    const group = await chrome.tabs.group({ tabIds: tabId, createProperties: { windowId: tab.windowId } });
    await chrome.tabGroups.update(group, { title: TITLE, color: 'cyan' });
    return group;
  }).catch(ignore);
  queue = marked;
  return marked;
}

/** Puts a tab back in the group that it came from, if that is still there. */
export async function unmark(tabId: number, formerGroup: number): Promise<void> {
  const ours = Object.values(state.held).some((held) => held.group === formerGroup);
  const back = formerGroup >= 0 && !ours && (await chrome.tabs.group({ tabIds: tabId, groupId: formerGroup }).catch(ignore));
  if (!back) await chrome.tabs.ungroup(tabId).catch(ignore);
}

/** The group to which a tab goes back. */
export async function ownGroup(tab: chrome.tabs.Tab): Promise<number> {
  const group = tab.groupId < 0 ? undefined : await chrome.tabGroups.get(tab.groupId).catch(ignore);
  return group && group.title !== TITLE ? group.id : -1;
}
