import { useState } from 'preact/hooks';
import { api, at } from '../api/client';
import type { Api } from '../api/types';
import { stepName } from '../chat/Activity';
import { Button, Delete, Dialog, Field, Form } from '../ui/controls';
import { count } from '../ui/format';
import { useLoad } from '../ui/hooks';
import { Icon } from '../ui/Icon';
import { Badge, Empty, Loaded, Problem } from '../ui/states';

type Procedure = Api['Procedure'];
type Replay = (name: string, values: Record<string, string>) => Promise<unknown>;

function Values({ procedure, onReplay, onClose }: { procedure: Procedure; onReplay: Replay; onClose: () => void }) {
  const [values, setValues] = useState<Record<string, string>>({});
  return (
    <Dialog title={`Replay ${procedure.name}`} onClose={onClose}>
      <Form action="Replay" onSubmit={() => onReplay(procedure.name, values)} onCancel={onClose}>
        {procedure.variables.map((variable) => (
          <Field
            key={variable.name}
            label={stepName('', variable.name)}
            hint={variable.description}
            type={variable.secret ? 'password' : 'text'}
            value={values[variable.name] ?? variable.default}
            onInput={(value) => setValues((old) => ({ ...old, [variable.name]: value }))}
          />
        ))}
        <p class="muted">{procedure.writes.length ? `It makes ${count(procedure.writes.length, 'change')} on the site.` : 'It declares no change on the site.'}</p>
      </Form>
    </Dialog>
  );
}

function Editor({ procedure, onClose }: { procedure: Procedure; onClose: () => void }) {
  const [source, setSource] = useState(procedure.source);
  return (
    <Dialog wide title={`Edit ${procedure.name}`} onClose={onClose}>
      <Form action="Save as a new revision" onCancel={onClose} onSubmit={() => api.put(at`/v1/procedures/${procedure.name}`, { source }).then(onClose)}>
        <Field label="YAML" rows={20} value={source} onInput={setSource} />
      </Form>
    </Dialog>
  );
}

function Entry({ procedure, onReplay, onChange }: { procedure: Procedure; onReplay: Replay; onChange: () => void }) {
  const [dialog, setDialog] = useState<'replay' | 'edit'>();
  const { name, steps, error } = procedure;
  const close = () => {
    setDialog(undefined);
    onChange();
  };
  return (
    <section class="card stack procedure" aria-label={name}>
      <div>
        <div class="row">
          <h2>{name}</h2>
          {error ? <Badge tone="bad">Broken</Badge> : <Badge>Revision {procedure.revision}</Badge>}
        </div>
        <p class="muted">{procedure.task}</p>
      </div>
      <Problem error={error} />
      {!error && (
        <details class="fold">
          <summary>
            <Icon name="chevron" />
            {count(steps.length, 'step')}
          </summary>
          <ol class="recipe">{steps.map((step, i) => <li key={i}>{step}</li>)}</ol>
        </details>
      )}
      <div class="row">
        <Button kind="primary" small icon="play" disabled={Boolean(error)} onClick={() => setDialog('replay')}>
          Replay
        </Button>
        <Button small onClick={() => setDialog('edit')}>
          Edit
        </Button>
        <span class="grow" />
        <Delete what={name} consequence="It leaves this list. Its saved revisions stay on disk." onDelete={() => api.delete(at`/v1/procedures/${name}`).then(onChange)} />
      </div>
      {dialog === 'replay' && <Values procedure={procedure} onReplay={onReplay} onClose={close} />}
      {dialog === 'edit' && <Editor procedure={procedure} onClose={close} />}
    </section>
  );
}

export function Procedures({ onReplay }: { onReplay: Replay }) {
  const load = useLoad(() => api.get<Procedure[]>('/v1/procedures'));
  return (
    <Loaded load={load}>
      {(all) =>
        all.length ? (
          <div class="cards">{all.map((procedure) => <Entry key={procedure.name} procedure={procedure} onReplay={onReplay} onChange={load.reload} />)}</div>
        ) : (
          <Empty icon="repeat" title="No procedures yet">
            When a task is done, choose “Save as procedure”. errand can then repeat it with no model, at no cost.
          </Empty>
        )
      }
    </Loaded>
  );
}
