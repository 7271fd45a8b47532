// Tells the engine of its tabs' downloads. Chrome's list doesn't say which tab began one, so they are paired by address.

import { emitEvent } from './link';
import { type Held, save, state } from './state';

/** How far apart the two halves of a pair may come. */
const PAIRING_TIME = 10_000;

interface Expected {
  url: string;
  client: string;
  frameId: string;
  name?: string;
}

const expected = new Set<Expected>();
const unclaimed = new Set<chrome.downloads.DownloadItem>();

function remember<T>(set: Set<T>, item: T, time: number): void {
  set.add(item);
  setTimeout(() => set.delete(item), time);
}

// Chrome cuts long data: addresses short in its list.
const same = (a: string, b: string) => a.slice(0, 1000) === b.slice(0, 1000);
const fits = (item: chrome.downloads.DownloadItem, { url }: Expected) => same(item.finalUrl, url) || same(item.url, url);

/** Takes note of a download that a held tab has begun, or of a popup's address, which may turn out to be one. */
export function expect(held: Held, url: string, frameId = held.target, name?: string): void {
  const download = { url, client: held.client, frameId, name };
  const item = name === undefined ? undefined : [...unclaimed].findLast((item) => fits(item, download));
  if (item) claim(item, download);
  else remember(expected, download, PAIRING_TIME);
}

export function onCreated(item: chrome.downloads.DownloadItem): void {
  const matches = [...expected].filter((download) => fits(item, download));
  if (matches[0]) claim(item, matches[0]);
  else if (Object.keys(state.held).length > 0) remember(unclaimed, item, PAIRING_TIME / 10);
}

function claim(item: chrome.downloads.DownloadItem, download: Expected): void {
  unclaimed.delete(item);
  expected.delete(download);
  state.downloads[item.id] = { client: download.client };
  void save();
  emitEvent(download.client, 'Browser.downloadWillBegin', { guid: String(item.id), frameId: download.frameId, suggestedFilename: download.name ?? '' });
  void onChanged(item.id);
}

export async function onChanged(id: number): Promise<void> {
  if (!state.downloads[id]) return;
  const [item] = await chrome.downloads.search({ id });
  const ours = state.downloads[id];
  if (!ours || item?.state === 'in_progress') return;
  Reflect.deleteProperty(state.downloads, id);
  void save();
  const outcome = item?.state === 'complete' ? 'completed' : 'canceled';
  emitEvent(ours.client, 'Browser.downloadProgress', { guid: String(id), state: outcome, filePath: item?.filename, receivedBytes: item?.bytesReceived });
}
