import { useState } from 'preact/hooks';
import { api, at } from '../api/client';
import { Output } from '../chat/Output';
import { Receipt } from '../chat/Receipt';
import { go } from '../console/route';
import { Button, Field } from '../ui/controls';
import { webAddress } from '../ui/format';
import { useAction, useLoad } from '../ui/hooks';
import { Card, Page, Table } from '../ui/layout';
import { Badge, Loaded, Problem, VerifiedBadge, Warning, Words } from '../ui/states';
import { questions, states, type Task, type Write } from './types';

const longestShown = 20_000;

function Request({ write }: { write: Write }) {
  return (
    <>
      <pre>
        {write.method} {write.url}
      </pre>
      {write.fields.length > 0 && (
        <Table label="Fields" columns={['Field', 'Value']}>
          {write.fields.map((field, i) => (
            <tr key={i}>
              <td>{field.name}</td>
              <td>{field.value}</td>
            </tr>
          ))}
        </Table>
      )}
      {write.partial && <Warning>The request holds more than is shown here.</Warning>}
    </>
  );
}

function Decision({ task }: { task: Task }) {
  const [note, setNote] = useState('');
  const work = useAction();
  const act = (verb: string, body?: unknown) => () => work.run(() => api.post(at`/v1/fleet/tasks/${task.id}/${verb}`, body).then(() => go('#/fleet')));
  const answer = { note, review_id: task.review_id ?? '' };
  const open = task.state === 'queued' || task.state === 'running';
  const ended = task.state === 'failed' ? ['Have you seen to this failure?', 'Acknowledge'] : task.state === 'succeeded' ? ['Is this result right?', 'Accept', 'Reject'] : [];
  const [question, yes, no] = task.review ? questions[task.review] : ended;
  const retry = task.state === 'failed' || task.state === 'cancelled' || task.review === 'unsure' || task.verdict === 'rejected';
  return (
    <Card title={question ?? (open ? 'It has not ended yet' : 'It was cancelled')}>
      {task.pending && <Request write={task.pending} />}
      {yes && <Field label={task.review === 'question' ? 'Your answer (never a password)' : 'Note'} value={note} onInput={setNote} placeholder={task.review === 'question' ? undefined : task.note} hint={!task.review && 'Optional. Write “expected: ” and the right answer to make this a bench fixture.'} />}
      <Problem error={work.error} />
      <div class="row">
        {yes && <Button kind="primary" disabled={work.busy} onClick={act('accept', answer)}>{yes}</Button>}
        {no && <Button disabled={work.busy} onClick={act('reject', answer)}>{no}</Button>}
        {retry && <Button icon="reload" disabled={work.busy} onClick={act('retry')}>Run it again</Button>}
        {open && <Button disabled={work.busy} onClick={act('cancel')}>Cancel it</Button>}
      </div>
    </Card>
  );
}

function Details({ task }: { task: Task }) {
  const [tone, state] = states[task.state];
  const { answer, evidence, trace, data, findings, parts } = task.result ?? {};
  const detail = data ?? findings ?? parts;
  const text = detail ? JSON.stringify(detail, null, 2) : '[]';
  const target = webAddress(task.target);
  const run = trace?.split(/[\\/]/).at(-2) ?? trace;
  return (
    <>
      <div class="row">
        <Badge tone={tone}>{state}</Badge>
        {task.state === 'succeeded' && <VerifiedBadge verified={task.result?.verified} />}
        {task.verdict && <Badge>{task.verdict}</Badge>}
        <span class="muted">
          {task.type}, from {task.origin}
        </span>
      </div>
      {target && (
        <a href={target.href} target="_blank" rel="noreferrer">
          {task.target}
        </a>
      )}
      {task.instruction && <p>{task.instruction}</p>}
      {(task.reason ?? answer) && (
        <Card title={task.review === 'question' ? 'Question' : 'Result'} actions={run && <a href={at`#/runs/${run}`}>What the model saw</a>}>
          {task.reason && task.reason !== answer && <p>{task.reason}</p>}
          {answer && <p>{answer}</p>}
          {evidence?.map(({ quote }, i) => <small key={i}>“{quote}”</small>)}
          {task.result && <Receipt of={task.result} />}
          {run && task.type === 'act' && task.result && <Output run={run} of={task.result} />}
          {text !== '[]' && task.type !== 'act' && <pre>{text.slice(0, longestShown)}</pre>}
          {text.length > longestShown && <p class="muted"><Words text={`The rest is shown by \`errand fleet show ${task.id}\`.`} /></p>}
        </Card>
      )}
      {/* A note that was typed for one question must not answer the next. */}
      <Decision key={task.review_id ?? task.state} task={task} />
      {task.attempts.map((attempt) => (
        <Card key={attempt.id} title={`Attempt ${attempt.number}`} about={[attempt.slot, attempt.outcome?.replace('_', ' ') ?? 'running', attempt.reason].filter(Boolean).join(' · ')}>
          {attempt.journal.length > 0 && <h3>Requests that may have left</h3>}
          {attempt.journal.map((write, i) => (
            <Request key={i} write={write} />
          ))}
        </Card>
      ))}
    </>
  );
}

export function TaskPage({ id }: { id: string }) {
  const task = useLoad(() => api.get<Task>(at`/v1/fleet/tasks/${id}`), [id], 3000);
  return (
    <Page title={`Task ${id}`} back={['#/fleet', 'Fleet']}>
      <Loaded load={task}>{(loaded) => <Details task={loaded} />}</Loaded>
    </Page>
  );
}
