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
  useEffect(() => {
    if (!id || turns.length === 0) return;
    if (working && !state) void watch(id);
    if (!working && shown && state === 'blocked') void unwatch(id);
  }, [id, working, shown, state, turns.length > 0]);
  return Object.keys(watched).find((other) => watched[other]?.state !== 'working' && (other !== id || !shown));
}
