import type { Api } from '../api/types';
import type { Source } from './source';
import type { Turn } from './turns';

/** What the console and the panel each do in their own way. */
export interface Host {
  showSource: (source: Source) => unknown;
  showRun: (id: string) => unknown;
  /** Takes a task up again after the person has done their part. */
  goOn: (turn: Turn) => unknown;
  /** Sends an edit or a retry. `more` has what the server needs to know of it; the host adds the page, the tab and the files. */
  resend?: (turn: Turn, text: string, more: Partial<Api['Message']>) => Promise<unknown>;
  /** Shows the conversation's browser. It is set only while there is one that the person can take over. */
  showBrowser?: () => void;
}

/** A replay's values are not kept, so it is begun anew from its procedure. */
export function canResend(host: Host, turn: Turn): boolean {
  return Boolean(host.resend) && !turn.replaced && turn.message.mode !== 'replay';
}

/** Sends a turn's message again, in place of that turn and all that followed it. */
export async function resend(host: Host, turn: Turn, text = turn.message.text ?? '') {
  const { mode, schema, model } = turn.message;
  await host.resend?.(turn, text, { mode, schema, model, replaces: turn.number });
}
