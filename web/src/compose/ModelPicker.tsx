import { useState } from 'preact/hooks';
import { api } from '../api/client';
import type { Api } from '../api/types';
import { Dialog } from '../ui/dialogs';
import { useSharedDraft } from '../ui/drafts';
import { Field, Form } from '../ui/forms';
import { useLoad } from '../ui/hooks';

const maxRemembered = 5;
/** No model's name has a space. */
const another = 'another model';

function AnotherModel({ onChoose, onClose }: { onChoose: (name: string) => void; onClose: () => void }) {
  const [name, setName] = useState('');
  const choose = async () => {
    if (/\s/.test(name.trim())) throw new Error('A model’s name has no spaces. Write it like ollama/qwen3:4b.');
    onChoose(name.trim());
    onClose();
  };
  return (
    <Dialog title="Another model" onClose={onClose}>
      <Form action="Use in this chat" onSubmit={choose} onCancel={onClose}>
        <Field label="Model" required value={name} onInput={setName} placeholder="provider/model" hint="Its provider must be set up in Settings." />
      </Form>
    </Dialog>
  );
}

/** Chooses the model for a chat's next messages. An empty name leaves it to the settings. */
export function ModelPicker({ value, onChange }: { value: string; onChange: (name: string) => void }) {
  const offered = useLoad(() => api.get<Api['Model'][]>('/v1/models')).data?.map((model) => model.name) ?? [];
  const [typed, changeTyped] = useSharedDraft<string[]>('typed models', []);
  const [asking, setAsking] = useState(false);
  const names = [...new Set([...offered, ...typed, value])].filter(Boolean);
  const remember = (name: string) => {
    changeTyped((old) => [name, ...old.filter((other) => other !== name)].slice(0, maxRemembered));
    onChange(name);
  };
  const chosen = ({ currentTarget: menu }: { currentTarget: HTMLSelectElement }) => {
    if (menu.value !== another) return onChange(menu.value);
    menu.value = value;
    setAsking(true);
  };
  return (
    <>
      <select aria-label="Model for this chat" title="Model for this chat" value={value} onChange={chosen}>
        <option value="">Default model</option>
        {names.map((name) => (
          <option key={name} value={name}>
            {name}
          </option>
        ))}
        <option value={another}>Another model…</option>
      </select>
      {asking && <AnotherModel onChoose={remember} onClose={() => setAsking(false)} />}
    </>
  );
}
