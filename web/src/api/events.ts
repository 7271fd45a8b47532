import { api, ApiError, at, socket } from './client';
import type { Api } from './types';

export type Connection = 'loading' | 'live' | 'lost' | 'gone';

interface Batch {
  last: number;
  events: Api['Event'][];
}

/** A socket that has sent nothing for this long, not even its heartbeat, is dead. */
const silence = 40_000;

/** Resolves when the socket has closed or gone silent. Unlike a stream, it takes none of the browser's six connections. */
function listen(path: string, signal: AbortSignal, onBatch: (batch: Batch) => void): Promise<void> {
  return new Promise((resolve) => {
    const link = socket(path, 'errand.events.v1');
    const end = () => {
      clearTimeout(watchdog);
      signal.removeEventListener('abort', end);
      link.onmessage = null;
      link.close();
      resolve();
    };
    let watchdog = setTimeout(end, silence);
    signal.addEventListener('abort', end);
    link.onclose = end;
    link.onmessage = ({ data }: MessageEvent<string>) => {
      clearTimeout(watchdog);
      watchdog = setTimeout(end, silence);
      onBatch(JSON.parse(data) as Batch);
    };
  });
}

/** Gives each event of a conversation once and in order, across reconnects, until the signal aborts. */
export async function follow(id: string, signal: AbortSignal, onEvents: (events: Api['Event'][], connection: Connection) => void) {
  let last = 0;
  for (let pause = 250; !signal.aborted; pause = Math.min(pause * 2, 5000)) {
    let heard = false;
    try {
      // A socket doesn't say why it was refused. This request does, and it finds a daemon that has moved.
      await api.get(at`/v1/conversations/${id}`);
      signal.throwIfAborted();
      await listen(at`/v1/conversations/${id}/socket?after=${last}`, signal, (batch) => {
        [last, heard, pause] = [batch.last, true, 125];
        onEvents(batch.events, 'live');
      });
      if (!heard) throw new Error('the socket was refused');
    } catch (error) {
      if (signal.aborted) return;
      const gone = error instanceof ApiError && error.status === 404;
      onEvents([], gone ? 'gone' : 'lost');
      if (gone) return;
    }
    await new Promise((resume) => setTimeout(resume, pause));
  }
}
