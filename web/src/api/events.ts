import { ApiError, at, request } from './client';
import type { Api } from './types';

export type Connection = 'loading' | 'live' | 'lost' | 'gone';

/** A stream that has sent nothing for this long, not even its heartbeat, is dead. */
const silence = 40_000;

/** Gives each event of a conversation once and in order, across reconnects, until the signal aborts. */
export async function follow(id: string, signal: AbortSignal, onEvents: (events: Api['Event'][], connection: Connection) => void) {
  let last = 0;
  for (let pause = 250; !signal.aborted; pause = Math.min(pause * 2, 5000)) {
    const attempt = new AbortController();
    const watchdog = () => setTimeout(() => attempt.abort(), silence);
    let timer = watchdog();
    try {
      const more = { signal: AbortSignal.any([signal, attempt.signal]), headers: { 'Last-Event-ID': String(last) } };
      const response = await request('GET', at`/v1/conversations/${id}/events`, undefined, more);
      const reader = response.body?.pipeThrough(new TextDecoderStream()).getReader();
      let unread = '';
      for (let chunk = await reader?.read(); chunk && !chunk.done; chunk = await reader?.read()) {
        clearTimeout(timer);
        [timer, pause] = [watchdog(), 125];
        const blocks = (unread + chunk.value).split('\n\n');
        unread = blocks.pop() ?? '';
        const events = blocks.flatMap((block) => {
          const [, number, data] = /^id: (\d+)\ndata: (.*)$/s.exec(block) ?? [];
          if (!data) return [];
          last = Number(number);
          return [JSON.parse(data) as Api['Event']];
        });
        if (!signal.aborted) onEvents(events, 'live');
      }
    } catch (error) {
      if (signal.aborted) return;
      const gone = error instanceof ApiError && error.status === 404;
      onEvents([], gone ? 'gone' : 'lost');
      if (gone) return;
    } finally {
      clearTimeout(timer);
    }
    await new Promise((resume) => setTimeout(resume, pause));
  }
}
