// The badge on the toolbar's icon, which counts the panel's chats that wait for the person.
// The panel may be closed by then, so the worker asks the daemon for as long as one of those chats is under way.

import type { Daemon, Watched } from './messages';
import { ignore } from './state';

const PERIOD = 1000;
/** A daemon that can't be reached this many times in a row has gone, and its turns with it. */
const MAX_FAILURES = 3;

let watched: Watched = {};
let timer: ReturnType<typeof setTimeout> | undefined;
let polling = false;

const loaded = chrome.storage.session.get('watched').then((stored) => (watched = (stored['watched'] ?? {}) as Watched));

async function standingOf(id: string, { url, token }: Daemon): Promise<string | undefined> {
  const request = { headers: { Authorization: `Bearer ${token}` }, signal: AbortSignal.timeout(10_000) };
  const response = await fetch(`${url}/v1/conversations/${encodeURIComponent(id)}/standing`, request);
  return response.ok ? ((await response.json()) as { state: string }).state : undefined;
}

async function refresh(id: string): Promise<void> {
  const chat = watched[id];
  if (!chat) return;
  const state = await standingOf(id, chat.daemon).catch(ignore);
  if (watched[id] !== chat) return; // the panel has had a later word
  chat.failures = state ? 0 : chat.failures + 1;
  if (state === 'working' || state === 'asking' || state === 'blocked') chat.state = state;
  else if (state || chat.failures >= MAX_FAILURES) Reflect.deleteProperty(watched, id);
}

async function paint(): Promise<void> {
  const waiting = Object.values(watched).filter((chat) => chat.state !== 'working').length;
  await Promise.all([
    chrome.storage.session.set({ watched }),
    chrome.action.setBadgeText({ text: waiting ? String(waiting) : '' }),
    chrome.action.setBadgeBackgroundColor({ color: '#b0231c' }),
    chrome.action.setTitle({ title: waiting ? 'errand needs you' : '' }),
  ]);
}

const underWay = () => Object.keys(watched).filter((id) => watched[id]?.state !== 'blocked');

/** Brings the badge up to date, and keeps it so. Call it also when the worker starts. */
export async function poll(): Promise<void> {
  await loaded;
  if (polling) return;
  polling = true;
  clearTimeout(timer);
  await Promise.all(underWay().map(refresh)).finally(() => (polling = false));
  if (underWay().length > 0) timer = setTimeout(() => void poll(), PERIOD);
  await paint();
}

export async function watch(id: string, daemon: Daemon): Promise<void> {
  await loaded;
  watched[id] = { daemon, state: 'working', failures: 0 };
  await paint();
  void poll();
}

export async function unwatch(id: string): Promise<void> {
  await loaded;
  Reflect.deleteProperty(watched, id);
  await paint();
}
