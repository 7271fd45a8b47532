import { type ComponentChildren, createContext } from 'preact';
import { useContext, useId, useState } from 'preact/hooks';
import { ApiError } from '../api/client';
import { Button } from './Button';
import { useAction } from './hooks';
import { MessageText, Problem } from './states';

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
          <MessageText text={advice} />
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
export const DialogContext = createContext({ leave: (then: () => void) => then(), saved: () => undefined as unknown });

const fieldsOf = (form: HTMLFormElement) => [...form.querySelectorAll<HTMLInputElement>('[data-field]')];

/**
 * A form that shows its work and its failure, and keeps what was typed.
 * If onSubmit resolves to false, the work is not over: it has put a question, so `done` is not shown.
 */
export function Form({ action, done, danger, onSubmit, onCancel, children }: FormProps) {
  const work = useAction();
  const dialog = useContext(DialogContext);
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
