import { useState } from 'preact/hooks';
import { api, at } from '../api/client';
import type { Api } from '../api/types';
import { Button } from '../ui/Button';
import { Delete, Dialog } from '../ui/dialogs';
import { useDraft } from '../ui/drafts';
import { Field, Form } from '../ui/forms';
import { useLoad } from '../ui/hooks';
import { Loaded } from '../ui/states';

type Prompt = Api['ConfigPrompt'];

export const listPrompts = () => api.get<Prompt[]>('/v1/prompts');

/** Saves a prompt. One that has no name yet is new. */
export function PromptEditor({ prompt, onClose }: { prompt: Prompt; onClose: () => void }) {
  const [edited, setEdited, forget] = useDraft(`prompt ${prompt.name || prompt.text.slice(0, 100)}`, prompt);
  const close = () => {
    forget();
    onClose();
  };
  return (
    <Dialog title={prompt.name ? `Edit /${prompt.name}` : 'New prompt'} onClose={close}>
      <Form action="Save" onCancel={close} onSubmit={() => api.post('/v1/prompts', { ...edited, replaces: prompt.name }).then(close)}>
        <Field name="name" label="Name" required value={edited.name} onInput={(name) => setEdited((old) => ({ ...old, name }))} hint="Type / and this name to use it." />
        <Field name="text" label="Prompt" required multiline value={edited.text} onInput={(text) => setEdited((old) => ({ ...old, text }))} />
      </Form>
    </Dialog>
  );
}

export function PromptList({ onClose }: { onClose: () => void }) {
  const load = useLoad(listPrompts);
  const [editing, setEditing] = useState<Prompt>();
  const back = () => {
    setEditing(undefined);
    load.reload();
  };
  if (editing) return <PromptEditor prompt={editing} onClose={back} />;
  const row = (prompt: Prompt) => (
    <li key={prompt.name}>
      <div class="grow">
        <span class="title clip">/{prompt.name}</span>
        <small class="clip">{prompt.text}</small>
      </div>
      <Button small label={`Edit /${prompt.name}`} onClick={() => setEditing(prompt)}>
        Edit
      </Button>
      <Delete what={`/${prompt.name}`} consequence="Its text goes for good." onDelete={() => api.delete(at`/v1/prompts/${prompt.name}`).then(load.reload)} />
    </li>
  );
  return (
    <Dialog title="Saved prompts" onClose={onClose}>
      <Loaded load={load}>{(prompts) => (prompts.length > 0 ? <ul class="list">{prompts.map(row)}</ul> : <p class="muted">There are none left.</p>)}</Loaded>
    </Dialog>
  );
}
