import type { ComponentChildren } from 'preact';
import { useId, useLayoutEffect, useRef, useState } from 'preact/hooks';
import { Button } from './Button';
import { DialogContext, Form } from './forms';

interface DialogProps {
  title: string;
  wide?: boolean;
  /** Whether closing would lose something. By default it would once anything has been typed. */
  unsaved?: boolean;
  onClose: () => void;
  children: ComponentChildren;
}

/** A modal dialog, open for as long as it is rendered. It asks before it discards what was typed. */
export function Dialog({ title, wide, unsaved, onClose, children }: DialogProps) {
  const dialog = useRef<HTMLDialogElement>(null);
  const id = useId();
  const typed = useRef(false);
  const [asking, setAsking] = useState<{ discard: () => void }>();
  useLayoutEffect(() => {
    const opener = document.activeElement;
    dialog.current?.showModal();
    dialog.current?.querySelector<HTMLElement>('input, textarea, select')?.focus();
    return () => queueMicrotask(() => opener instanceof HTMLElement && opener.focus());
  }, []);
  const leave = (then: () => void) => ((unsaved ?? typed.current) ? setAsking({ discard: then }) : then());
  // Left to itself, the browser closes a dialog at the second Escape, whatever the page says.
  const escape = (event: KeyboardEvent) => {
    if (event.key !== 'Escape' || event.isComposing) return;
    event.preventDefault();
    event.stopPropagation();
    if (!event.repeat) leave(onClose);
  };
  const closedByBrowser = () => {
    if (unsaved ?? typed.current) dialog.current?.showModal();
    leave(onClose);
  };
  const noteTyping = ({ target }: Event) => {
    if (target instanceof Element && target.matches('textarea, input:not([type=radio], [type=checkbox], [type=search])')) typed.current = true;
  };
  return (
    <>
      <dialog ref={dialog} class={wide ? 'wide' : undefined} aria-labelledby={id} onKeyDown={escape} onClose={closedByBrowser} onInput={noteTyping}>
        <div class="row spread">
          <h2 id={id}>{title}</h2>
          <Button kind="quiet" icon="close" label="Close" onClick={() => leave(onClose)} />
        </div>
        <DialogContext.Provider value={{ leave, saved: () => (typed.current = false) }}>{children}</DialogContext.Provider>
      </dialog>
      {asking && (
        <Dialog title="Discard what you typed?" onClose={() => setAsking(undefined)}>
          <div class="stack">
            <p class="muted">It has not been saved.</p>
            <div class="row">
              <Button kind="primary" onClick={() => setAsking(undefined)}>
                Keep editing
              </Button>
              <Button onClick={asking.discard}>Discard</Button>
            </div>
          </div>
        </Dialog>
      )}
    </>
  );
}

interface ConfirmProps {
  title: string;
  /** The label of the button that says yes. */
  action: string;
  onConfirm: () => Promise<unknown>;
  onClose: () => void;
  children: ComponentChildren;
}

/** A question before something that can't be undone. The children say what will happen. */
export function Confirm({ title, action, onConfirm, onClose, children }: ConfirmProps) {
  return (
    <Dialog title={title} onClose={onClose}>
      <Form danger action={action} onCancel={onClose} onSubmit={() => onConfirm().then(onClose)}>
        <p class="muted">{children}</p>
      </Form>
    </Dialog>
  );
}

/** A button that asks before it deletes. */
export function Delete({ what, consequence, onDelete }: { what: string; consequence: ComponentChildren; onDelete: () => Promise<unknown> }) {
  const [asking, setAsking] = useState(false);
  return (
    <>
      <Button kind="quiet" small icon="trash" label={`Delete ${what}`} onClick={() => setAsking(true)} />
      {asking && (
        <Confirm title={`Delete ${what}?`} action="Delete" onConfirm={onDelete} onClose={() => setAsking(false)}>
          {consequence}
        </Confirm>
      )}
    </>
  );
}
