import { useState } from 'preact/hooks';
import { api } from '../api/client';
import type { Api } from '../api/types';
import { Field, Form } from '../ui/controls';
import { useLoad } from '../ui/hooks';
import { Card, Table } from '../ui/layout';
import { Loaded } from '../ui/states';
import { ModelForm, useModels } from './ModelForm';

const uses: Record<string, string> = { fast: 'Short questions', smart: 'Chat and research', browse: 'Browser tasks' };
const modes = { '': 'Send them, on sites that I allow', 'confirm-writes': 'Ask me before each one', 'dry-run': 'Stop at the first, and show it', 'read-only': 'Block them all (read-only)' };

function LimitsForm({ saved }: { saved: Api['Limits'] }) {
  const [steps, setSteps] = useState(String(saved.max_steps));
  const [cost, setCost] = useState(saved.max_cost ? String(saved.max_cost) : '');
  const [writes, setWrites] = useState<string>(saved.writes);
  const save = async () => {
    const limits = { max_steps: Number(steps), max_cost: Number(cost.replace('$', '').replace(/,(?=\d\d?$)/, '.')), writes };
    if (!Number.isInteger(limits.max_steps) || limits.max_steps < 1) throw new Error('Steps must be a whole number, 1 or more.');
    if (!(limits.max_cost >= 0)) throw new Error('The cost must be dollars, like 0.50, or empty.');
    await api.put('/v1/settings/limits', limits);
  };
  return (
    <Form action="Save" done="Saved." onSubmit={save}>
      <div class="columns">
        <Field label="Most steps" required value={steps} onInput={setSteps} />
        <Field label="Most cost, in dollars" placeholder="No cap" value={cost} onInput={setCost} />
      </div>
      <Field label="Requests that change something" options={modes} value={writes} onInput={setWrites} />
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
        <Loaded load={limits}>{(saved) => <LimitsForm saved={saved} />}</Loaded>
      </Card>
    </>
  );
}
