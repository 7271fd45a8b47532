// Selections that come from the browser's context menu.

import { useEffect, useState } from 'preact/hooks';
import { type Picked, pickedKey } from '../../../extension/src/messages';
import type { Api } from '../api/types';
import { readDraft } from '../ui/drafts';
import { capture, type Tab, tabById } from './tab';

/** A pick that has waited longer for the panel is shown, and not sent by itself. */
const freshFor = 60_000;

export const languageKey = 'translate into';

export const browserLanguage = () => new Intl.DisplayNames('en', { type: 'language' }).of(chrome.i18n.getUILanguage().replace(/^(?!zh)(\w+)-.*/, '$1')) ?? 'English';

/** Gives the selection that waits for this window's panel, and the way to say that it is dealt with. */
export function usePicked(windowId: number): [Picked | undefined, () => void] {
  const [picked, setPicked] = useState<Picked>();
  const key = pickedKey(windowId);
  useEffect(() => {
    const take = (value: unknown) => value && setPicked(value as Picked);
    const changed = (changes: Record<string, chrome.storage.StorageChange>) => take(changes[key]?.newValue);
    chrome.storage.session.onChanged.addListener(changed);
    void chrome.storage.session.get(key).then((stored) => take(stored[key]));
    return () => chrome.storage.session.onChanged.removeListener(changed);
  }, [key]);
  const done = () => {
    setPicked(undefined);
    void chrome.storage.session.remove(key);
  };
  return [picked, done];
}

/** The menu's copy of a selection has lost its line breaks, so the page's own is used where it is the same text. */
export async function tabOf({ tabId, selection }: Picked): Promise<Tab> {
  const tab = await tabById(tabId);
  if (!tab) throw new Error('errand can’t read that page. Copy the text, and paste it here.');
  const bare = (text: string) => text.replace(/\s/g, '');
  return bare(tab.selection).startsWith(bare(selection)) ? tab : { ...tab, selection };
}

/** The words that a pick sends by itself, if any. */
export function wordsFor({ action }: Picked): string {
  const language = readDraft(languageKey, '').trim() || browserLanguage();
  return { ask: '', explain: 'Explain this in plain words.', translate: `Translate this into ${language}.` }[action];
}

export const sendsItself = (picked: Picked) => picked.action !== 'ask' && Date.now() - picked.at < freshFor;

/** An explanation needs what the model knows, while a question is answered from its source alone. */
export async function messageFor(picked: Picked, tab: Tab): Promise<Api['Message']> {
  const message = { text: wordsFor(picked), page: await capture(tab) };
  return picked.action === 'explain' ? { ...message, mode: 'chat', extension: true } : { ...message, mode: 'ask' };
}
