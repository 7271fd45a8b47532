import { type ComponentChildren, createContext } from 'preact';
import { useContext, useId, useLayoutEffect, useRef, useState } from 'preact/hooks';
import { ApiError } from '../api/client';
import './clicks';
import { useAction } from './hooks';
import { Icon, type IconName } from './Icon';
import { Problem, Spinner, Words } from './states';

interface ButtonProps {
  kind?: 'primary' | 'quiet' | 'danger';
  icon?: IconName;
  /** Names a button that shows only its icon. */
  label?: string;
  small?: boolean;
  busy?: boolean;
  disabled?: boolean;
  submit?: boolean;
  onClick?: () => unknown;
  children?: ComponentChildren;
}

export function Button({ kind, icon, label, small, busy, disabled, submit, onClick, children }: ButtonProps) {
  const pending = useRef(false);
  const press = async () => {
    if (busy || pending.current) return;
    pending.current = true;
    try {
      await onClick?.();
    } finally {
      pending.current = false;
    }
  };
  return (
    <button
      type={submit ? 'submit' : 'button'}
      class={['button', kind, small && 'small', !children && 'square'].filter(Boolean).join(' ')}
      aria-label={label}
      title={label}
      aria-busy={busy}
      disabled={disabled}
      onClick={press}
    >
      {busy ? <Spinner /> : icon && <Icon name={icon} />}
      {children}
    </button>
  );
}

/** Advice about one field. The Form around the Field of that name shows it there. */
export class FieldError extends Error {
  constructor(
    readonly field: string,
    advice: string,
  ) {
    super(advice);
  }
}

/** The fault that a Form has found in one of its fields. */
const Fault = createContext<FieldError | undefined>(undefined);

interface FieldProps {
  label: string;
  /** What the API calls it, so that a refusal can be shown beside it. */
  name?: string;
  value: string;
  onInput: (value: string) => void;
  hint?: ComponentChildren;
  type?: 'text' | 'password';
  placeholder?: string;
  required?: boolean;
  /** Makes it a text area for code. */
  rows?: number;
  /** Keeps line breaks, and grows with them. While it has one line, Enter sends the form and Shift+Enter adds another. */
  multiline?: boolean;
  /** Makes it a menu, of values and their labels. */
  options?: Record<string, string>;
}

function sendOnEnter(event: KeyboardEvent & { currentTarget: HTMLTextAreaElement }) {
  const { form, value } = event.currentTarget;
  if (event.key !== 'Enter' || event.shiftKey || event.isComposing || value.includes('\n') || !form) return;
  event.preventDefault();
  if (!event.repeat) form.requestSubmit();
}

export function Field({ label, name, value, onInput, hint, type, placeholder, required, rows, multiline, options }: FieldProps) {
  const id = useId();
  const fault = useContext(Fault);
  const field = name ?? id;
  const advice = fault?.field === field ? fault.message : undefined;
  const changed = (event: { currentTarget: { value: string } }) => onInput(event.currentTarget.value);
  const describers = [advice && `${id}-advice`, hint && `${id}-hint`].filter(Boolean).join(' ');
  const shared = { id, value, required, 'data-field': field, 'aria-invalid': Boolean(advice), 'aria-describedby': describers || undefined };
  const typed = { ...shared, placeholder, spellcheck: false, autocomplete: 'off', onInput: changed };
  return (
    <div class="field">
      <label for={id}>{label}</label>
      {options ? (
        <select {...shared} onChange={changed}>
          {Object.entries(options).map(([option, text]) => (
            <option key={option} value={option}>
              {text}
            </option>
          ))}
        </select>
      ) : type === 'password' ? (
        <input {...typed} type="password" />
      ) : rows ? (
        <textarea {...typed} rows={rows} wrap="off" />
      ) : multiline ? (
        <textarea {...typed} class="prose" rows={Math.min(value.split('\n').length, 8)} onKeyDown={sendOnEnter} />
      ) : (
        <input {...typed} type="text" />
      )}
      {advice && (
        <small id={`${id}-advice`} class="bad" role="alert">
          <Words text={advice} />
        </small>
      )}
      {hint && <small id={`${id}-hint`}>{hint}</small>}
    </div>
  );
}

interface ChoiceProps<T extends string> {
  label: string;
  value: T;
  options: [T, string][];
  onChange: (value: T) => void;
}

/** A row of radio buttons that looks like a switch. */
export function Choice<T extends string>({ label, value, options, onChange }: ChoiceProps<T>) {
  const name = useId();
  return (
    <div class="choice" role="radiogroup" aria-label={label}>
      {options.map(([option, text]) => (
        <label key={option}>
          <input type="radio" name={name} checked={option === value} onChange={() => onChange(option)} />
          {text}
        </label>
      ))}
    </div>
  );
}

interface FormProps {
  /** The label of the submit button. */
  action: string;
  /** Is shown once the work has succeeded. */
  done?: string;
  danger?: boolean;
  onSubmit: () => Promise<unknown>;
  onCancel?: () => void;
  children?: ComponentChildren;
}

/** What a Dialog offers the Form in it. */
const Leaving = createContext({ leave: (then: () => void) => then(), saved: () => undefined as unknown });

const fieldsOf = (form: HTMLFormElement) => [...form.querySelectorAll<HTMLInputElement>('[data-field]')];

/**
 * A form that shows its work and its failure, and keeps what was typed.
 * If onSubmit resolves to false, the work is not over: it has put a question, so `done` is not shown.
 */
export function Form({ action, done, danger, onSubmit, onCancel, children }: FormProps) {
  const work = useAction();
  const dialog = useContext(Leaving);
  const [succeeded, setSucceeded] = useState(false);
  const [fault, setFault] = useState<FieldError>();
  const submit = async (form: HTMLFormElement) => {
    setSucceeded(false);
    setFault(undefined);
    try {
      const blank = fieldsOf(form).find((field) => field.required && !field.value.trim());
      if (blank) throw new FieldError(blank.dataset.field ?? '', 'Fill this in first.');
      if (!form.reportValidity() || (await onSubmit()) === false) return;
      dialog.saved();
      setSucceeded(true);
    } catch (error) {
      const found = error instanceof ApiError && error.fault ? new FieldError(error.fault.field, error.fault.advice) : error;
      const field = found instanceof FieldError && fieldsOf(form).find((other) => other.dataset.field === found.field);
      if (!field) throw error;
      setFault(found);
      field.focus();
    }
  };
  return (
    <form
      class="stack"
      noValidate
      onInput={() => {
        setSucceeded(false);
        setFault(undefined);
      }}
      onSubmit={(event) => {
        event.preventDefault();
        event.stopPropagation(); // a dialog's form may lie within another
        const form = event.currentTarget;
        void work.run(() => submit(form));
      }}
    >
      <Fault.Provider value={fault}>{children}</Fault.Provider>
      <Problem error={work.error} />
      <div class="row">
        <Button submit kind={danger ? 'danger' : 'primary'} busy={work.busy}>
          {action}
        </Button>
        {onCancel && <Button onClick={() => dialog.leave(onCancel)}>Cancel</Button>}
        <span class="good" role="status">
          {succeeded && done}
        </span>
      </div>
    </form>
  );
}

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
        <Leaving.Provider value={{ leave, saved: () => (typed.current = false) }}>{children}</Leaving.Provider>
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
