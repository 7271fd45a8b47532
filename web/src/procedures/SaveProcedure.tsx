import { useState } from 'preact/hooks';
import { api, at } from '../api/client';
import type { Api } from '../api/types';
import { checkName } from '../settings/names';
import { Badge } from '../ui/badges';
import { Button } from '../ui/Button';
import { Dialog } from '../ui/dialogs';
import { Field, Form } from '../ui/forms';
import { useLoad } from '../ui/hooks';
import { Warning } from '../ui/states';

interface Props {
  run: string;
  task: string;
  savable?: boolean;
  notes?: string[];
  small?: boolean;
}

function Naming({ run, task, notes, onSaved, onCancel }: Props & { onSaved: (name: string) => void; onCancel: () => void }) {
  const [name, setName] = useState(() => task.toLowerCase().match(/[a-z0-9]+/g)?.slice(0, 4).join('-').slice(0, 64) ?? '');
  const saved = useLoad(() => api.get<Api['Procedure'][]>('/v1/procedures'));
  const taken = saved.data?.find((other) => other.name === name.trim().toLowerCase());
  const save = async () => {
    checkName(name.trim(), /^[\w-]+$/, 'letters, digits, - and _');
    // If another tab has taken the name meanwhile, the button turns into Replace.
    const made = await api.put<Api['Procedure']>(at`/v1/procedures/${name.trim()}`, { run, replaces: taken?.digest ?? '' }).finally(saved.reload);
    onSaved(made.name);
  };
  return (
    <Form action={taken ? 'Replace' : 'Save'} onSubmit={save} onCancel={onCancel}>
      <p class="muted">A procedure repeats these steps with other values, and needs no model.</p>
      <Field label="Name" name="name" required value={name} onInput={setName} hint={taken ? 'This becomes the next revision of the one with that name.' : 'Letters, digits, - and _'} />
      {notes?.map((note) => <Warning key={note}>{note}</Warning>)}
    </Form>
  );
}

export function SaveProcedure(props: Props) {
  const [open, setOpen] = useState(false);
  const [saved, setSaved] = useState('');
  const close = () => setOpen(false);
  if (saved) return <span role="status"><Badge tone="good">Saved as {saved}</Badge></span>;
  return (
    <>
      <Button small={props.small} icon="repeat" onClick={() => setOpen(true)}>
        Save as procedure
      </Button>
      {open && (
        <Dialog title="Save as a procedure" onClose={close}>
          {props.savable ? <Naming {...props} onSaved={setSaved} onCancel={close} /> : <Warning>This run can’t be repeated without a model: {props.notes?.join('; ')}.</Warning>}
        </Dialog>
      )}
    </>
  );
}
