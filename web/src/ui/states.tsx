import type { ComponentChildren } from 'preact';
import { sentence } from './format';
import type { Load } from './hooks';
import { Icon, type IconName } from './Icon';

export function Spinner() {
  return <span class="spinner" aria-hidden="true" />;
}

export function Loading() {
  return (
    <div class="loading" role="status" aria-label="Loading">
      <span />
      <span />
      <span />
    </div>
  );
}

export function Empty({ icon, title, children }: { icon: IconName; title: string; children?: ComponentChildren }) {
  return (
    <div class="empty">
      <span class="emblem">
        <Icon name={icon} />
      </span>
      <h2>{title}</h2>
      {children}
    </div>
  );
}

/** Shows errand's own messages, in which `backticks` mark what to type. */
export function Words({ text }: { text: string }) {
  return <>{sentence(text).split(/`([^`]+)`/).map((part, i) => (i % 2 ? <code key={i}>{part}</code> : part))}</>;
}

export function Problem({ error, retry }: { error?: string; retry?: () => void }) {
  if (!error) return null;
  return (
    <div class="note bad" role="alert">
      <Icon name="alert" />
      <span>
        <Words text={error} />
      </span>
      {retry && (
        <button type="button" class="button small" onClick={retry}>
          Try again
        </button>
      )}
    </div>
  );
}

export function Warning({ children }: { children: ComponentChildren }) {
  return (
    <div class="note warn">
      <Icon name="alert" />
      <span>{children}</span>
    </div>
  );
}

/** A warning for each of errand's own messages. */
export function Warnings({ texts }: { texts?: string[] | null }) {
  return <>{texts?.map((text, i) => <Warning key={i}><Words text={text} /></Warning>)}</>;
}

/** Shows the loading state, the error, or the children with the data. */
export function Loaded<T>({ load, children }: { load: Load<T>; children: (data: T) => ComponentChildren }) {
  return (
    <>
      <Problem error={load.error} retry={load.reload} />
      {load.data !== undefined ? children(load.data) : !load.error && <Loading />}
    </>
  );
}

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
