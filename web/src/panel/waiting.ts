import { useEffect, useState } from 'preact/hooks';
import type { Watched } from '../../../extension/src/messages';
import type { Conversation } from '../chat/turns';
import { unwatch, watch } from './worker';

/** Keeps the toolbar's badge in step with the chat that is shown, and gives the id of another that waits for the person. */
export function useWaiting({ id, turns, working }: Conversation, shown: boolean): string | undefined {
  const [watched, setWatched] = useState<Watched>({});
  useEffect(() => {
    const read = () => void chrome.storage.session.get('watched').then((stored) => setWatched((stored['watched'] ?? {}) as Watched));
    const changed = (changes: object) => 'watched' in changes && read();
    chrome.storage.session.onChanged.addListener(changed);
    read();
    return () => chrome.storage.session.onChanged.removeListener(changed);
  }, []);
  const state = id && watched[id]?.state;
  const seen = shown && turns.length > 0 && !working;
  useEffect(() => {
    if (id && working && !state) void watch(id);
  }, [id, working, state]);
  useEffect(() => {
    if (id && seen) void unwatch(id);
  }, [id, seen, turns.length]);
  return Object.keys(watched).find((other) => watched[other]?.state !== 'working' && (other !== id || !shown));
}
