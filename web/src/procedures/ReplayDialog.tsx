import type { Api } from '../api/types';
import { stepName } from '../chat/Activity';
import { Dialog } from '../ui/dialogs';
import { useDraft } from '../ui/drafts';
import { count } from '../ui/format';
import { Field, Form } from '../ui/forms';

type Values = Record<string, string>;
export type Replay = (name: string, values: Values) => Promise<unknown>;

/** Asks for a procedure's values. One that is left alone is not sent, so that it stays exactly as the procedure has it. */
export function ReplayDialog({ procedure, onReplay, onClose }: { procedure: Api['Procedure']; onReplay: Replay; onClose: () => void }) {
  const { name, variables, writes } = procedure;
  const [plain, setPlain, forgetPlain] = useDraft<Values>(`replay ${name}`, {});
  const [secrets, setSecrets, forgetSecrets] = useDraft<Values>(`replay secrets ${name}`, {}, { secret: true });
  // A draft may be older than the procedure, and have a variable that is gone.
  const typed = new Map(Object.entries({ ...plain, ...secrets }).filter(([key]) => variables.some((variable) => variable.name === key)));
  const forget = () => {
    forgetPlain();
    forgetSecrets();
  };
  const discard = () => {
    forget();
    onClose();
  };
  return (
    <Dialog title={`Replay ${name}`} unsaved={typed.size > 0} onClose={discard}>
      <Form action="Replay" onSubmit={() => onReplay(name, Object.fromEntries(typed)).then(forget)} onCancel={discard}>
        {variables.map((variable) => {
          const value = typed.get(variable.name) ?? variable.default;
          const emptied = !variable.required && variable.default && !value.trim();
          return (
            <Field
              key={variable.name}
              name={`values.${variable.name}`}
              label={stepName('', variable.name)}
              hint={emptied ? 'This will be used empty, in place of the saved value.' : variable.description}
              type={variable.secret ? 'password' : 'text'}
              multiline
              required={variable.required}
              value={value}
              onInput={(text) => (variable.secret ? setSecrets : setPlain)((old) => ({ ...old, [variable.name]: text }))}
            />
          );
        })}
        <p class="muted">{writes.length ? `It makes ${count(writes.length, 'change')} on the site.` : 'It declares no change on the site.'}</p>
      </Form>
    </Dialog>
  );
}
