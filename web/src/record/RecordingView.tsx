import { useEffect, useRef, useState } from 'preact/hooks';
import { api, at } from '../api/client';
import type { Api } from '../api/types';
import { Badge } from '../ui/badges';
import { Button } from '../ui/Button';
import { Delete } from '../ui/dialogs';
import { type Load, useAction, useLoad } from '../ui/hooks';
import { Problem, Warnings } from '../ui/states';
import { FileChooser } from './FileChooser';
import { MarkDialog } from './MarkDialog';
import { SaveDialog } from './SaveDialog';

export type Recording = Api['Recording'];

export const useRecording = (id: string): Load<Recording> => useLoad(() => api.get<Recording>(at`/v1/recordings/${id}`), [id], 600);

/** Shows a template with each variable as a tag that bears its name and its value. */
function Template({ text, variables }: { text: string; variables: Recording['variables'] }) {
  return (
    <>
      {text.split(/\{\{([\w |]+)\}\}/).map((part, i) => {
        if (i % 2 === 0) return part;
        const variable = variables.find(({ name }) => name === part);
        return (
          <span key={i} class="slot">
            <b>{part}</b>
            {variable && ` ${variable.secret ? 'not kept' : variable.default}`}
          </span>
        );
      })}
    </>
  );
}

function Steps({ recording: { steps, variables } }: { recording: Recording }) {
  const list = useRef<HTMLOListElement>(null);
  useEffect(() => list.current?.scrollTo({ top: list.current.scrollHeight }), [steps.length]);
  return (
    <ol class="recorded" aria-label="Steps" tabIndex={0} ref={list}>
      {steps.map(({ step, value }, i) => (
        <li key={i}>
          <Template text={value ? `${step} → ${value}` : step} variables={variables} />
        </li>
      ))}
    </ol>
  );
}

interface Props {
  recording: Recording;
  onChange: () => void;
  /** Is called once it has been saved or discarded. */
  onOver: () => void;
}

/** The steps of a recording as they come, and what a person can do with them. The console and the panel share it. */
export function RecordingView({ recording, onChange, onOver }: Props) {
  const { id, stopped, reason, selection, problems, notes } = recording;
  const [dialog, setDialog] = useState<'mark' | 'save'>();
  const stopping = useAction();
  const close = () => {
    setDialog(undefined);
    onChange();
  };
  // Only once it has stopped are the last step and its problems known.
  const finish = async () => {
    if (!stopped) await api.post(at`/v1/recordings/${id}/stop`);
    onChange();
    setDialog('save');
  };
  return (
    <section class="card stack recording" aria-label="Recording">
      <div class="row">
        <span class="grow" role="status">{stopped ? <Badge>Stopped</Badge> : <Badge tone="bad">Recording</Badge>}</span>
        <Delete what="this recording" consequence="Its steps are lost. What you did on the site stays done." onDelete={() => api.delete(at`/v1/recordings/${id}`).then(onOver)} />
      </div>
      <p class="muted">
        {!stopped ? 'Do the task as you always would. What you type or choose becomes a variable, and passwords are not kept.' : `${reason ? `Recording stopped, since ${reason}. ` : ''}You can still save these steps.`}
      </p>
      <Steps recording={recording} />
      {recording.wants_files && <FileChooser id={id} onDone={onChange} />}
      {problems.map((problem) => <Problem key={problem} error={`Not recorded: ${problem}`} />)}
      <Warnings texts={notes} />
      <Problem error={stopping.error} />
      {selection && <small class="clip">Selected: {selection}</small>}
      <div class="row">
        <Button kind="primary" small icon="check" busy={stopping.busy} onClick={() => stopping.run(finish)}>{stopped ? 'Save' : 'Stop and save'}</Button>
        <Button small icon="quote" onClick={() => setDialog('mark')}>Mark a text</Button>
      </div>
      {dialog === 'mark' && <MarkDialog recording={recording} onClose={close} />}
      {dialog === 'save' && <SaveDialog recording={recording} onClose={close} onSaved={onOver} />}
    </section>
  );
}
