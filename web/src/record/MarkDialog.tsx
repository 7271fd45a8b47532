import { useState } from 'preact/hooks';
import { api, at } from '../api/client';
import type { Api } from '../api/types';
import { Dialog } from '../ui/dialogs';
import { Choice, Field, Form } from '../ui/forms';

type Kind = Api['Mark']['kind'];

const kinds: Record<Kind, { label: string; meaning: string }> = {
  variable: { label: 'Variable', meaning: 'A replay can be given another text in its place: a row to find, a link to click, a value to type.' },
  read: { label: 'Read it', meaning: 'A replay reads whatever stands in this place and reports it. If you type it later on, so does the replay.' },
  assert: { label: 'Expect it', meaning: 'A replay stops unless the page shows this text at this point.' },
};

export function MarkDialog({ recording, onClose }: { recording: Api['Recording']; onClose: () => void }) {
  const [kind, setKind] = useState<Kind>('variable');
  const [text, setText] = useState(recording.selection);
  const [name, setName] = useState('');
  const mark = () => api.post(at`/v1/recordings/${recording.id}/marks`, { kind, name, text }).then(onClose);
  return (
    <Dialog title="Mark a text" onClose={onClose}>
      <Form action="Mark" onSubmit={mark} onCancel={onClose}>
        <Field label="Text" required value={text} onInput={setText} hint={recording.stopped ? undefined : 'Select it on the page first, or type it here.'} />
        {!recording.stopped && <Choice<Kind> label="What it is for" value={kind} onChange={setKind} options={Object.entries(kinds).map(([value, { label }]) => [value as Kind, label])} />}
        <p class="muted">{kinds[kind].meaning}</p>
        {kind !== 'assert' && <Field label="Name" required value={name} onInput={setName} hint="Letters, digits and _" />}
      </Form>
    </Dialog>
  );
}
