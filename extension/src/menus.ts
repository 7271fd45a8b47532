// The browser's context menus. A selection goes to the panel through session storage, since the panel may have yet to open.

import { type Picked, pickedKey } from './messages';
import { ignore } from './state';

const FOR_SELECTION: Record<Picked['action'], string> = { ask: 'Ask about this…', explain: 'Explain this', translate: 'Translate this' };

export function create(): void {
  chrome.contextMenus.removeAll(() => {
    chrome.contextMenus.create({ id: 'give', title: 'Give this tab to errand', contexts: ['page', 'action'] });
    for (const [id, title] of Object.entries(FOR_SELECTION)) chrome.contextMenus.create({ id, title, contexts: ['selection'] });
  });
}

/** Chrome opens the panel only within the click itself, so this waits for nothing first. */
export function onSelection({ menuItemId, selectionText = '' }: chrome.contextMenus.OnClickData, tab?: chrome.tabs.Tab): void {
  if (!(menuItemId in FOR_SELECTION)) return;
  const action = menuItemId as Picked['action'];
  // Some versions of the PDF viewer belong to no tab.
  if (tab?.id === undefined || tab.id < 0) {
    chrome.tabs.query({ active: true, lastFocusedWindow: true }, ([front]) => front && open(front, action, selectionText));
  } else {
    open(tab, action, selectionText);
  }
}

function open({ id = -1, windowId }: chrome.tabs.Tab, action: Picked['action'], selection: string): void {
  chrome.sidePanel.open({ windowId }).catch(ignore); // the selection still waits for the panel
  const picked: Picked = { action, selection, tabId: id, at: Date.now() };
  void chrome.storage.session.set({ [pickedKey(windowId)]: picked });
}
