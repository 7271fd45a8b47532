import { useState } from 'preact/hooks';
import { api, at } from '../api/client';
import type { Api } from '../api/types';
import { Dialog } from '../ui/dialogs';
import { Field, Form } from '../ui/forms';
import { useLoad } from '../ui/hooks';
import { Warning } from '../ui/states';

export function SaveDialog({ recording, onSaved, onClose }: { recording: Api['Recording']; onSaved: () => void; onClose: () => void }) {
  const [name, setName] = useState('');
  const [task, setTask] = useState('');
  const taken = useLoad(() => api.get<Api['Procedure'][]>('/v1/procedures')).data?.some((other) => other.name === name.trim().toLowerCase());
  const incomplete = recording.problems.length > 0;
  const save = () => api.post(at`/v1/recordings/${recording.id}/save`, { name, task, incomplete }).then(onSaved);
  return (
    <Dialog title="Save as a procedure" onClose={onClose}>
      <Form action={incomplete ? 'Save without it' : taken ? 'Replace' : 'Save'} onSubmit={save} onCancel={onClose}>
        <Field name="name" label="Name" required value={name} onInput={setName} hint={taken ? 'This becomes the next revision of the one with that name.' : 'Letters, digits, - and _'} />
        <Field label="What it does (optional)" value={task} onInput={setTask} hint="A model that works on this site is offered the procedure with these words." />
        {incomplete && <Warning>Something that you did is not among the steps: {recording.problems.join('; ')}.</Warning>}
      </Form>
    </Dialog>
  );
}
