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
export function MessageText({ text }: { text: string }) {
  return <>{sentence(text).split(/`([^`]+)`/).map((part, i) => (i % 2 ? <code key={i}>{part}</code> : part))}</>;
}

export function Problem({ error, retry }: { error?: string; retry?: () => void }) {
  if (!error) return null;
  return (
    <div class="note bad" role="alert">
      <Icon name="alert" />
      <span>
        <MessageText text={error} />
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
  return <>{texts?.map((text, i) => <Warning key={i}><MessageText text={text} /></Warning>)}</>;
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
