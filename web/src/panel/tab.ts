import { useEffect, useState } from 'preact/hooks';
import type { Api } from '../api/types';
import { linkTo, secondsOf } from '../chat/source';
import type { Source } from '../chat/TurnView';
import { readPage, readSelection, showPassage } from './inPage';

const mostBytes = 45 << 20;
const mostSelected = 200_000;

/** The tab beside the panel, if errand can read it. */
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

export async function currentTab(): Promise<Tab | undefined> {
  const [tab] = await chrome.tabs.query({ active: true, currentWindow: true });
  if (tab?.id === undefined || !tab.url || !/^(https?|file):/.test(tab.url)) return undefined;
  const selection = (await within(500, inTab(tab.id, readSelection))) ?? '';
  return { id: tab.id, url: tab.url, title: (tab.title ?? '').slice(0, 500), selection };
}

export function useTab(): Tab | undefined {
  const [tab, setTab] = useState<Tab>();
  useEffect(() => {
    let latest = 0;
    const look = () => {
      const turn = ++latest;
      void currentTab().then((now) => turn === latest && setTab((old) => (JSON.stringify(old) === JSON.stringify(now) ? old : now)));
    };
    look();
    // A page is touched only when the person turns to the panel: nothing watches their selection.
    const events = [chrome.tabs.onActivated, chrome.tabs.onUpdated];
    const updated = (_: unknown, change?: chrome.tabs.OnUpdatedInfo, tab?: chrome.tabs.Tab) => (!change || tab?.active) && look();
    for (const event of events) event.addListener(updated);
    addEventListener('focus', look);
    document.documentElement.addEventListener('mouseenter', look);
    return () => {
      for (const event of events) event.removeListener(updated);
      removeEventListener('focus', look);
      document.documentElement.removeEventListener('mouseenter', look);
    };
  }, []);
  return tab;
}

/** Fetches a PDF again with the person's cookies, since Chrome's viewer gives out no text. */
async function download(url: string): Promise<string | undefined> {
  const response = await fetch(url, { credentials: 'include', cache: 'force-cache' });
  if (!response.ok) return undefined;
  const file = await response.blob();
  if (file.size > mostBytes) throw new Error('This file is over 45 MB. Save it, and use `errand ask FILE QUESTION`.');
  const reader = new FileReader();
  reader.readAsDataURL(file.slice());
  await new Promise((read) => (reader.onloadend = read));
  return String(reader.result).split(',')[1];
}

/** What the person sees in a tab, taken with no debugger. If Chrome gives none of it, errand fetches the address itself. */
export async function capture({ id, url, title, selection }: Tab): Promise<Api['Page']> {
  if (selection.length > mostSelected) throw new Error('The selection is over 200,000 characters. Clear it to ask about the whole page.');
  if (selection) return { url, title, selection };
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
  const tabs = (await chrome.tabs.query({ currentWindow: true })).filter((tab) => plain(tab.url) === plain(source.url));
  const id = (tabs.find((tab) => tab.active) ?? tabs[0])?.id;
  const url = linkTo(source);
  if (id === undefined) return url && chrome.tabs.create({ url });
  await chrome.tabs.update(id, { active: true });
  if (source.page) return turnTo(id, plain(source.url), source.page);
  await chrome.scripting.insertCSS({ target: { tabId: id }, css: '::highlight(errand) { background: #ffe36e; color: #000; }' });
  if (!(await within(5000, inTab(id, showPassage, source.quote, source.time ? secondsOf(source.time) : null)))) {
    throw new Error('That passage is no longer on the page.');
  }
}
