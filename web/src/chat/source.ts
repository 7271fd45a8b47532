import type { Api } from '../api/types';
import { webAddress } from '../ui/format';

export type Source = Pick<Api['AskCitation'], 'quote' | 'url' | 'page' | 'time'>;

export function secondsOf(time: string): number {
  return time.split(':').reduce((sum, part) => sum * 60 + Number(part), 0);
}

/** An address at which a browser opens the source at its passage, page or moment. */
export function linkTo(source: Source): string | undefined {
  const url = webAddress(source.url);
  if (!url) return undefined;
  const words = source.quote.split(/\s+/);
  const escape = (part: string[]) => encodeURIComponent(part.join(' ')).replaceAll('-', '%2D');
  if (source.time) url.searchParams.set('t', String(secondsOf(source.time)));
  else if (source.page) url.hash = `page=${source.page}`;
  else url.hash += `:~:text=${words.length > 10 ? `${escape(words.slice(0, 4))},${escape(words.slice(-4))}` : escape(words)}`;
  return url.href;
}
