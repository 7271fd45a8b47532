import type { ComponentChildren } from 'preact';
import { useId, useLayoutEffect, useRef, useState } from 'preact/hooks';
import { useAction } from './hooks';
import { Icon, type IconName } from './Icon';
import { Problem, Spinner } from './states';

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
  return (
    <button
      type={submit ? 'submit' : 'button'}
      class={['button', kind, small && 'small', !children && 'square'].filter(Boolean).join(' ')}
      aria-label={label}
      title={label}
      aria-busy={busy}
      disabled={disabled}
      onClick={() => busy || onClick?.()}
    >
      {busy ? <Spinner /> : icon && <Icon name={icon} />}
      {children}
    </button>
  );
}

interface FieldProps {
  label: string;
  value: string;
  onInput: (value: string) => void;
  hint?: ComponentChildren;
  type?: 'text' | 'password';
  placeholder?: string;
  required?: boolean;
  /** Makes it a text area for code. */
  rows?: number;
  /** Makes it a menu, of values and their labels. */
  options?: Record<string, string>;
}

export function Field({ label, value, onInput, hint, type, placeholder, required, rows, options }: FieldProps) {
  const id = useId();
  const changed = (event: { currentTarget: { value: string } }) => onInput(event.currentTarget.value);
  const shared = { id, value, required, 'aria-describedby': hint ? `${id}-hint` : undefined };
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
      ) : rows ? (
        <textarea {...typed} rows={rows} wrap="off" />
      ) : type === 'password' ? (
        <input {...typed} type="password" />
      ) : (
        <input {...typed} type="text" />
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

/** A form that shows its work and its failure, and keeps what was typed. */
export function Form({ action, done, danger, onSubmit, onCancel, children }: FormProps) {
  const work = useAction();
  const [succeeded, setSucceeded] = useState(false);
  return (
    <form
      class="stack"
      onInput={() => setSucceeded(false)}
      onSubmit={(event) => {
        event.preventDefault();
        setSucceeded(false);
        void work.run(onSubmit).then(setSucceeded);
      }}
    >
      {children}
      <Problem error={work.error} />
      <div class="row">
        <Button submit kind={danger ? 'danger' : 'primary'} busy={work.busy}>
          {action}
        </Button>
        {onCancel && <Button onClick={onCancel}>Cancel</Button>}
        <span class="good" role="status">
          {succeeded && done}
        </span>
      </div>
    </form>
  );
}

/** A modal dialog, open for as long as it is rendered. */
export function Dialog({ title, wide, onClose, children }: { title: string; wide?: boolean; onClose: () => void; children: ComponentChildren }) {
  const dialog = useRef<HTMLDialogElement>(null);
  const id = useId();
  useLayoutEffect(() => {
    const opener = document.activeElement;
    dialog.current?.showModal();
    dialog.current?.querySelector<HTMLElement>('input, textarea, select')?.focus();
    return () => queueMicrotask(() => opener instanceof HTMLElement && opener.focus());
  }, []);
  return (
    <dialog ref={dialog} class={wide ? 'wide' : undefined} aria-labelledby={id} onClose={onClose}>
      <div class="row spread">
        <h2 id={id}>{title}</h2>
        <Button kind="quiet" icon="close" label="Close" onClick={onClose} />
      </div>
      {children}
    </dialog>
  );
}

/** A button that asks before it deletes. */
export function Delete({ what, consequence, onDelete }: { what: string; consequence: string; onDelete: () => Promise<unknown> }) {
  const [asking, setAsking] = useState(false);
  const close = () => setAsking(false);
  return (
    <>
      <Button kind="quiet" small icon="trash" label={`Delete ${what}`} onClick={() => setAsking(true)} />
      {asking && (
        <Dialog title={`Delete ${what}?`} onClose={close}>
          <Form danger action="Delete" onCancel={close} onSubmit={() => onDelete().then(close)}>
            <p class="muted">{consequence}</p>
          </Form>
        </Dialog>
      )}
    </>
  );
}
