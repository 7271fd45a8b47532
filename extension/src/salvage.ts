// Chrome ends the debugger's link to a tab that goes to a PDF. Where errand opened that tab only to read it, the worker fetches the file.

import { ignore, state } from './state';

const MAX_BYTES = 64 << 20;

/** The tabs that errand opened and then lost the link to, with their clients. */
export const lost = new Map<number, string>();

/** Closes such a tab, and gives its PDF in Base64. It follows no redirect, so it reaches only what the tab was let load. */
export async function salvage(client: string, tabId: number, loaded: boolean): Promise<{ url: string; file: string }> {
  // A tab that is still held may show the address of a page that was refused, unless the engine has seen it load.
  const held = loaded ? state.held[tabId] : undefined;
  if ((held && !held.given ? held.client : lost.get(tabId)) !== client) throw new Error('that is no tab which errand has opened');
  const { url = '' } = await chrome.tabs.get(tabId);
  await chrome.tabs.remove(tabId).catch(ignore);
  if (!/^https?:/.test(url)) throw new Error('it shows no PDF');
  const response = await fetch(url, { credentials: 'include', cache: 'force-cache', redirect: 'error' });
  if (!response.ok || !response.headers.get('Content-Type')?.toLowerCase().startsWith('application/pdf')) throw new Error('it shows no PDF');
  const file = await response.blob();
  if (file.size > MAX_BYTES) throw new Error('the PDF is over the limit of 64 MiB');
  const reader = new FileReader();
  reader.readAsDataURL(file.slice());
  await new Promise((read) => (reader.onloadend = read));
  return { url, file: String(reader.result).split(',')[1] ?? '' };
}
