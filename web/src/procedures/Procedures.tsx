import { useState } from 'preact/hooks';
import { api, at } from '../api/client';
import type { Api } from '../api/types';
import { Badge } from '../ui/badges';
import { Button } from '../ui/Button';
import { Delete } from '../ui/dialogs';
import { hasDraft } from '../ui/drafts';
import { count } from '../ui/format';
import { useLoad } from '../ui/hooks';
import { Icon } from '../ui/Icon';
import { Empty, Loaded, Problem } from '../ui/states';
import { editKey, Editor } from './Editor';
import { ProcedureUses } from './ProcedureUses';
import { type Replay, ReplayDialog } from './ReplayDialog';

type Procedure = Api['Procedure'];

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
          {!dialog && hasDraft(editKey(name)) && <Badge tone="warn">Unsaved edit</Badge>}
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
        <Delete what={name} consequence={<>It leaves this list. Its saved revisions stay on disk.<ProcedureUses name={name} /></>} onDelete={() => api.delete(at`/v1/procedures/${name}`).then(onChange)} />
      </div>
      {dialog === 'replay' && <ReplayDialog procedure={procedure} onReplay={onReplay} onClose={close} />}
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
            When a task is done, choose “Save as procedure”, or record one yourself. errand can then repeat it with no model, at no cost.
          </Empty>
        )
      }
    </Loaded>
  );
}
