import { useState } from 'preact/hooks';
import { ApiError, api, at } from '../api/client';
import type { Api } from '../api/types';
import { Dialog } from '../ui/dialogs';
import { Field, FieldError, Form } from '../ui/forms';
import { useLoad } from '../ui/hooks';
import { Warning } from '../ui/states';

const listProcedures = () => api.get<Api['Procedure'][]>('/v1/procedures');

function conflictAdvice(seen?: Api['Procedure'], now?: Api['Procedure']) {
  if (!now) return 'The procedure of this name was deleted while this dialog was open. You can save yours as a new one.';
  return `A procedure of this name was ${seen ? 'changed' : 'made'} while this dialog was open. Choose another name, or replace it.`;
}

export function SaveDialog({ recording, onSaved, onClose }: { recording: Api['Recording']; onSaved: () => void; onClose: () => void }) {
  const [name, setName] = useState('');
  const [task, setTask] = useState('');
  const atOpening = useLoad(listProcedures).data;
  // Replace overwrites only the version that the person has been told of.
  const [atConflict, setAtConflict] = useState<Api['Procedure'][]>();
  const named = (all?: Api['Procedure'][]) => all?.find((other) => other.name === name.trim().toLowerCase());
  const taken = named(atConflict ?? atOpening);
  const incomplete = recording.problems.length > 0;
  const save = async () => {
    try {
      await api.post(at`/v1/recordings/${recording.id}/save`, { name, task, incomplete, replaces: taken?.digest ?? '' });
    } catch (error) {
      if (!(error instanceof ApiError && error.status === 409)) throw error;
      const all = await listProcedures();
      const now = named(all);
      if (now?.digest === taken?.digest) throw error;
      setAtConflict(all);
      throw new FieldError('name', conflictAdvice(taken, now));
    }
    onSaved();
  };
  return (
    <Dialog title="Save as a procedure" onClose={onClose}>
      <Form action={`${taken ? 'Replace' : 'Save'}${incomplete ? ' without it' : ''}`} onSubmit={save} onCancel={onClose}>
        <Field name="name" label="Name" required value={name} onInput={setName} hint={taken ? 'This becomes the next revision of the one with that name.' : 'Letters, digits, - and _'} />
        <Field label="What it does (optional)" value={task} onInput={setTask} hint="A model that works on this site is offered the procedure with these words." />
        {incomplete && <Warning>Something that you did is not among the steps: {recording.problems.join('; ')}.</Warning>}
      </Form>
    </Dialog>
  );
}
