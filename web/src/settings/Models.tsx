import { api } from '../api/client';
import type { Api } from '../api/types';
import { forgetDraft, useDraft } from '../ui/drafts';
import { Field, FieldError, Form } from '../ui/forms';
import { useLoad } from '../ui/hooks';
import { Card, Table } from '../ui/layout';
import { Loaded } from '../ui/states';
import { ModelForm, useModels } from './ModelForm';

const uses: Record<string, string> = { fast: 'Short questions', smart: 'Chat and research', browse: 'Browser tasks' };
const modes = { '': 'Send them, on sites that I allow', 'confirm-writes': 'Ask me before each one', 'dry-run': 'Stop at the first, and show it', 'read-only': 'Block them all (read-only)' };

function LimitsForm({ saved, onSaved }: { saved: Api['Limits']; onSaved: () => void }) {
  const [draft, setDraft] = useDraft('limits', { steps: String(saved.max_steps), cost: saved.max_cost ? String(saved.max_cost) : '', writes: saved.writes as string });
  const set = (field: keyof typeof draft) => (value: string) => setDraft((old) => ({ ...old, [field]: value }));
  const save = async () => {
    const limits = { max_steps: Number(draft.steps), max_cost: Number(draft.cost.replace('$', '').replace(/,(?=\d\d?$)/, '.')), writes: draft.writes };
    if (!Number.isSafeInteger(limits.max_steps) || limits.max_steps < 1) throw new FieldError('max_steps', 'Give a whole number, 1 or more.');
    if (!Number.isFinite(limits.max_cost) || limits.max_cost < 0) throw new FieldError('max_cost', 'Give dollars, like 0.50, or leave it empty.');
    await api.put('/v1/settings/limits', limits);
    forgetDraft('limits');
    onSaved();
  };
  return (
    <Form action="Save" done="Saved." onSubmit={save}>
      <div class="columns">
        <Field label="Most steps" name="max_steps" required value={draft.steps} onInput={set('steps')} />
        <Field label="Most cost, in dollars" name="max_cost" placeholder="No cap" value={draft.cost} onInput={set('cost')} />
      </div>
      <Field label="Requests that change something" options={modes} value={draft.writes} onInput={set('writes')} />
    </Form>
  );
}

export function Models() {
  const models = useModels();
  const limits = useLoad(() => api.get<Api['Limits']>('/v1/settings/limits'));
  return (
    <>
      <Card title="Model" about="A choice is saved only once the model has answered.">
        <Loaded load={models}>
          {(settings) => (
            <>
              {settings.tiers.length > 0 && (
                <Table label="Models in use" columns={['For', 'Model', 'Window']}>
                  {settings.tiers.map((tier) => (
                    <tr key={tier.name}>
                      <td>{uses[tier.name]}</td>
                      <td>{tier.model}</td>
                      <td>{tier.window.toLocaleString('en')}</td>
                    </tr>
                  ))}
                </Table>
              )}
              <ModelForm settings={settings} onSaved={models.reload} />
            </>
          )}
        </Loaded>
      </Card>
      <Card title="Limits" about="They hold for every run from the next one on, also at the command line.">
        <Loaded load={limits}>{(saved) => <LimitsForm saved={saved} onSaved={limits.reload} />}</Loaded>
      </Card>
    </>
  );
}
