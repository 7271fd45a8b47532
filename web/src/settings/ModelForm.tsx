import type { ComponentChildren } from 'preact';
import { api } from '../api/client';
import type { Api } from '../api/types';
import { Link } from '../chat/Markdown';
import { forgetDraft, useDraft } from '../ui/drafts';
import { sentence } from '../ui/format';
import { Field, Form } from '../ui/forms';
import { useLoad } from '../ui/hooks';
import { Logo } from '../ui/Icon';
import { Loaded, Warning } from '../ui/states';

type Settings = Api['ModelSettings'];

/** The providers' names, and where each gives out keys. */
const known: Record<string, [string, string?]> = {
  anthropic: ['Anthropic', 'https://console.anthropic.com/settings/keys'],
  openai: ['OpenAI', 'https://platform.openai.com/api-keys'],
  gemini: ['Google Gemini', 'https://aistudio.google.com/apikey'],
  openrouter: ['OpenRouter', 'https://openrouter.ai/keys'],
  groq: ['Groq', 'https://console.groq.com/keys'],
  deepseek: ['DeepSeek', 'https://platform.deepseek.com/api_keys'],
  azure: ['Azure OpenAI'],
  bedrock: ['Amazon Bedrock'],
  vertex: ['Google Vertex'],
  ollama: ['Ollama (free, on this computer)'],
  llamacpp: ['llama.cpp'],
  vllm: ['vLLM'],
  lmstudio: ['LM Studio'],
  other: ['Another OpenAI-compatible server'],
};

export const useModels = () => useLoad(() => api.get<Settings>('/v1/settings/model'));

export function ModelForm({ settings, onSaved }: { settings: Settings; onSaved: () => void }) {
  const first = settings.tiers[0]?.model;
  const [inUse = 'anthropic', ...model] = first?.split('/') ?? [];
  const [name, setName] = useDraft('model provider', inUse);
  // Each provider has drafts of its own, so that a look at another loses nothing, and no key goes to the wrong one.
  const sameForAll = name === inUse && settings.tiers.every((tier) => tier.model === first);
  const [typed, setTyped] = useDraft(`model ${name}`, { model: sameForAll ? model.join('/') : '', base_url: '' });
  const [key, setKey, forgetKey] = useDraft(`model key ${name}`, '', { secret: true });
  const choice = { provider: name, key, ...typed };
  const set = (field: keyof typeof typed) => (value: string) => setTyped((old) => ({ ...old, [field]: value }));
  const save = async () => {
    await api.put('/v1/settings/model', choice);
    forgetKey();
    // The fields go on showing what was saved.
    forgetDraft('model provider');
    forgetDraft(`model ${name}`);
    onSaved();
  };
  const provider = settings.providers.find((other) => other.name === choice.provider);
  const names = new Set([...settings.providers.map((other) => other.name), 'other']);
  const keyPage = known[choice.provider]?.[1];
  const keyHint = <>It is kept on this computer, in a file that only you can read. {keyPage && <Link to={keyPage}>Get a key</Link>}</>;
  return (
    <Form action="Test and save" done="The model answered, and is in use." onSubmit={save}>
      {settings.fixed && <Warning><code>{settings.fixed}</code> is set, and beats what you choose here.</Warning>}
      <Field label="Provider" value={choice.provider} onInput={setName} options={Object.fromEntries([...names].map((name) => [name, known[name]?.[0] ?? name]))} />
      {!keyPage && (
        <Field
          label="Address"
          name="base_url"
          required={!provider}
          value={choice.base_url}
          onInput={set('base_url')}
          placeholder={provider?.address ?? 'https://api.example.com/v1'}
          hint={choice.provider === 'ollama' && <>Install <Link to="https://ollama.com/download">Ollama</Link>, then run <code>ollama pull qwen3:4b</code>. That model is too small to verify its results.</>}
        />
      )}
      {!provider?.local && (
        <Field label="API key" name="key" type="password" required={Boolean(keyPage) && !provider?.has_key} value={choice.key} onInput={setKey} placeholder={provider?.has_key ? 'Keep the one that is set' : ''} hint={keyHint} />
      )}
      <Field label="Model (optional)" name="model" value={choice.model} onInput={set('model')} placeholder={provider?.usual ?? 'The one that the server has'} />
    </Form>
  );
}

/** Shows the children once there is a model, and until then the way to one. A replay or an old conversation needs none. */
export function NeedsModel({ waived, children }: { waived: boolean; children: ComponentChildren }) {
  const load = useModels();
  if (waived || (load.data && !load.data.problem)) return <>{children}</>;
  return (
    <div class="gate stack">
      <Loaded load={load}>
        {(settings) => (
          <>
            <Logo />
            <h1>Welcome to errand</h1>
            <p class="muted">It reads pages, clicks and types for you, and shows the evidence. First, choose the model that does the thinking.</p>
            {!settings.not_set_up && <Warning>{sentence(settings.problem ?? '')}</Warning>}
            <ModelForm settings={settings} onSaved={load.reload} />
          </>
        )}
      </Loaded>
    </div>
  );
}
