import { useEffect, useState } from 'preact/hooks';
import type { Api } from '../api/types';
import { linkTo, secondsOf, type Source } from '../chat/source';
import { base64Of } from '../ui/files';
import { readPage, readSelection, showPassage } from './inPage';

const maxBytes = 45 << 20;
const maxSelected = 200_000;

/** A tab that errand can read, with the text that is selected in it. */
export interface Tab {
  id: number;
  url: string;
  title: string;
  selection: string;
}

async function inTab<Args extends unknown[], Result>(tabId: number, func: (...args: Args) => Result, ...args: Args) {
  const [top] = await chrome.scripting.executeScript({ target: { tabId }, func, args, injectImmediately: true });
  return top?.result;
}

/** A page that shows a dialog runs no script, and would keep the panel waiting. */
function within<T>(millis: number, work: Promise<T>): Promise<T | undefined> {
  return Promise.race([work.catch(() => undefined), new Promise<undefined>((late) => setTimeout(late, millis))]);
}

function plainTab({ id, url = '', title = '' }: chrome.tabs.Tab): Tab | undefined {
  return id !== undefined && /^(https?|file):/.test(url) ? { id, url, title: title.slice(0, 500), selection: '' } : undefined;
}

/** A frame keeps its selection when the person selects in another, so the frame that has the focus comes first. */
async function selectionIn(tabId: number): Promise<string> {
  const top = await within(1000, inTab(tabId, readSelection));
  if (!top?.inFrame) return top?.text ?? '';
  const frames = await within(1000, chrome.scripting.executeScript({ target: { tabId, allFrames: true }, func: readSelection, args: [], injectImmediately: true }));
  return frames?.find(({ frameId, result }) => frameId !== 0 && result?.text)?.result?.text ?? top.text;
}

async function withSelection(found?: chrome.tabs.Tab): Promise<Tab | undefined> {
  const tab = found && plainTab(found);
  return tab && { ...tab, selection: await selectionIn(tab.id) };
}

export const currentTab = async () => withSelection((await chrome.tabs.query({ active: true, currentWindow: true }))[0]);

export const tabById = async (id?: number) => (id ? withSelection(await chrome.tabs.get(id).catch(() => undefined)) : undefined);

/** The tabs of every window that errand could read, the one in front last and otherwise the latest first. None of them is touched. */
export async function openTabs(): Promise<Tab[]> {
  const tabs = await chrome.tabs.query({});
  tabs.sort((a, b) => Number(a.active) - Number(b.active) || (b.lastAccessed ?? 0) - (a.lastAccessed ?? 0));
  return tabs.flatMap((tab) => plainTab(tab) ?? []);
}

export const sameSite = (a: string, b: string) => URL.canParse(a) && URL.canParse(b) && new URL(a).origin === new URL(b).origin;

export async function show(id: number) {
  const tab = await chrome.tabs.update(id, { active: true });
  if (tab) await chrome.windows.update(tab.windowId, { focused: true });
}

/** Gives what `find` makes of the tabs, and asks it again whenever they or a dependency may have changed. */
export function useTabs<T>(find: () => Promise<T>, dependencies: unknown[]): T | undefined {
  const [found, setFound] = useState<T>();
  useEffect(() => {
    let latest = 0;
    const look = () => {
      const turn = ++latest;
      void find().then((now) => turn === latest && setFound(now));
    };
    look();
    // A page is touched only when the person turns to the panel: nothing watches their selection.
    const updated = (_: number, change: chrome.tabs.OnUpdatedInfo, tab: chrome.tabs.Tab) => tab.active && (change.url ?? change.title ?? change.status) && look();
    const events = [chrome.tabs.onActivated, chrome.tabs.onRemoved];
    for (const event of events) event.addListener(look);
    chrome.tabs.onUpdated.addListener(updated);
    addEventListener('focus', look);
    document.documentElement.addEventListener('mouseenter', look);
    return () => {
      latest = -1;
      for (const event of events) event.removeListener(look);
      chrome.tabs.onUpdated.removeListener(updated);
      removeEventListener('focus', look);
      document.documentElement.removeEventListener('mouseenter', look);
    };
  }, dependencies);
  return found;
}

/** Fetches a PDF again with the person's cookies, since Chrome's viewer gives out no text. */
async function download(url: string): Promise<string | undefined> {
  const response = await fetch(url, { credentials: 'include', cache: 'force-cache' }).catch(() => undefined);
  if (!response?.ok) return undefined;
  const file = await response.blob();
  if (file.size > maxBytes) throw new Error('This file is over the limit of 45 MB. Select the part that you want to ask about.');
  return base64Of(file);
}

/** What the person sees in a tab, taken with no debugger. If Chrome gives none of it, errand fetches the address itself. */
export async function capture({ id, url, title, selection }: Tab): Promise<Api['Page']> {
  if (selection.length > maxSelected) throw new Error('The selection is over 200,000 characters. Clear it to ask about the whole page.');
  if (selection) return { url, title, selection };
  if ((await chrome.tabs.get(id)).discarded) throw new Error(`The browser has put “${title}” to sleep. Open that tab once, and send the message again.`);
  const page = await within(10_000, inTab(id, readPage));
  if (page && /html/.test(page.type)) return { url, title, html: page.html };
  return { url, title, file: url.startsWith('file:') ? undefined : await download(url) };
}

/** Chrome's viewer reads the page number only as it loads, and a reload that comes too soon drops the new address. */
async function turnTo(id: number, url: string, page: number) {
  const hash = `#page=${page}`;
  await chrome.tabs.update(id, { url: url + hash });
  for (let tries = 0; tries < 100 && !(await chrome.tabs.get(id)).url?.endsWith(hash); tries++) {
    await new Promise((later) => setTimeout(later, 50));
  }
  await chrome.tabs.reload(id);
}

/** Shows a cited passage in the tab that has its page, or else opens the page at it. */
export async function reveal(source: Source) {
  const plain = (url = '') => url.replace(/#.*|[?&]t=\d+s?\b/g, '');
  const tabs = (await chrome.tabs.query({})).filter((tab) => plain(tab.url) === plain(source.url));
  const id = (tabs.find((tab) => tab.active) ?? tabs[0])?.id;
  const url = linkTo(source);
  if (id === undefined) return url && chrome.tabs.create({ url });
  await show(id);
  if (source.page) return turnTo(id, source.url.replace(/#.*/, ''), source.page);
  await chrome.scripting.insertCSS({ target: { tabId: id }, css: '::highlight(errand) { background: #ffe36e; color: #000; }' });
  if (!(await within(5000, inTab(id, showPassage, source.quote, source.time ? secondsOf(source.time) : null)))) {
    throw new Error('That passage is no longer on the page.');
  }
}
