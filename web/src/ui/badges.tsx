import type { ComponentChildren } from 'preact';
import { sentence } from './format';

export type Tone = 'good' | 'warn' | 'bad' | 'info' | 'plain';

export function Badge({ tone = 'plain', children }: { tone?: Tone; children: ComponentChildren }) {
  return <span class={`badge ${tone}`}>{children}</span>;
}

const statuses: Record<string, [Tone, string]> = {
  done: ['good', 'Done'],
  partial: ['warn', 'Partly done'],
  blocked: ['warn', 'Needs you'],
  failed: ['bad', 'Failed'],
  running: ['info', 'Running'],
  interrupted: ['plain', 'Stopped'],
  crashed: ['bad', 'Cut off'],
};

/** Says whether a verdict stands behind a result that claims to have done something. */
export function VerifiedBadge({ verified }: { verified?: boolean }) {
  return (
    <span class={`badge ${verified ? 'good' : 'plain'}`} title={verified ? 'A judge found every criterion met' : 'No judge has given a verdict on this'}>
      {verified ? 'Verified' : 'Unverified'}
    </span>
  );
}

/** For a question that ended as done. No judge sees an answer, but code has compared it with its source. */
export function QuotesCheckedBadge() {
  return (
    <span class="badge info" title="errand found each quote in the source. No judge has given a verdict on the answer itself.">
      Quotes checked
    </span>
  );
}

export function StatusBadge({ status }: { status: string }) {
  const [tone, text] = statuses[status] ?? ['plain', sentence(status)];
  return <Badge tone={tone}>{text}</Badge>;
}
