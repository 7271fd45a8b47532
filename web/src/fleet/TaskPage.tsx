import { api, at } from '../api/client';
import { Output } from '../chat/Output';
import { Receipt } from '../chat/Receipt';
import { go } from '../console/route';
import { Badge, VerifiedBadge } from '../ui/badges';
import { Button } from '../ui/Button';
import { useDraft } from '../ui/drafts';
import { dollars, duration, moment, webAddress } from '../ui/format';
import { Field } from '../ui/forms';
import { useAction, useArmed, useLoad } from '../ui/hooks';
import { Card, Facts, Page, Table } from '../ui/layout';
import { Loaded, MessageText, Problem, Warning, Warnings } from '../ui/states';
import { procedureName, variableLines } from './format';
import { MatchingTasks } from './TaskList';
import { canCancel, canRetry, questions, states, type Task, verdictOf, workOf, type Write } from './types';

const maxShown = 20_000;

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

/** Its key must change with the task's question, so that buttons which have just appeared take no click. */
function Decision({ task, onChange }: { task: Task; onChange: () => void }) {
  // A note that was typed for one question must not answer the next.
  const [note, setNote, forget] = useDraft(`task ${task.id} ${task.review_id ?? ''}`, '');
  const work = useAction();
  const disabled = !useArmed() || work.busy;
  const act = (verb: string) => () =>
    work.run(async () => {
      await api.post(at`/v1/fleet/tasks/${task.id}/${verb}`, { note, review_id: task.review_id ?? '', state_id: task.state_id });
      forget();
      if (verb === 'accept' || verb === 'reject') go('#/fleet');
      else onChange();
    });
  const open = canCancel(task);
  const ended = task.state === 'failed' ? ['Have you seen to this failure?', 'Acknowledge'] : task.state === 'succeeded' ? ['Is this result right?', 'Accept', 'Reject'] : [];
  const [question, yes, no] = task.review ? questions[task.review] : ended;
  return (
    <Card title={question ?? (open ? 'It has not ended yet' : 'It was cancelled')}>
      {task.pending && <Request write={task.pending} />}
      {yes && <Field label={task.review === 'question' ? 'Your answer (never a password)' : 'Note'} value={note} onInput={setNote} placeholder={task.review === 'question' ? undefined : task.note} hint={!task.review && 'Optional. Write “expected: ” and the right answer to make this a bench fixture.'} />}
      <Problem error={work.error} />
      <div class="row">
        {yes && <Button kind="primary" disabled={disabled} onClick={act('accept')}>{yes}</Button>}
        {no && <Button disabled={disabled} onClick={act('reject')}>{no}</Button>}
        {canRetry(task) && <Button icon="reload" disabled={disabled} onClick={act('retry')}>Run it again</Button>}
        {open && <Button disabled={disabled} onClick={act('cancel')}>Cancel it</Button>}
      </div>
    </Card>
  );
}

/** What the task was asked to do, and when things happened to it. */
function About({ task }: { task: Task }) {
  const target = webAddress(task.target);
  const { origin, due } = task;
  return (
    <Card title="Details">
      <Facts
        facts={{
          Procedure: procedureName(task.procedure),
          Instruction: task.instruction,
          Schema: task.schema,
          Template: task.template,
          Target: target && <a href={target.href} target="_blank" rel="noreferrer">{task.target}</a>,
          Variables: variableLines(task.vars),
          'Dry run': task.dry_run_required && 'Its first write needs approval',
          'Part of': task.parent && <a href={at`#/fleet/${task.parent}`}>Task {task.parent}</a>,
          Key: task.key,
          From: { cli: 'The command line', api: 'The console or the API' }[origin] ?? origin.replace(/^schedule:/, 'The schedule '),
          Queue: `Pool ${task.pool ?? ''}, priority ${task.priority ?? ''}, up to ${task.max_seconds ?? ''} s for each attempt`,
          Login: task.login,
          Added: moment(task.created),
          'Next attempt': due && Date.parse(due) > Date.now() && moment(due),
          Started: task.started && moment(task.started),
          Ended: task.finished && `${moment(task.finished)}${task.started ? `, after ${duration(task.duration_ms)}` : ''}`,
          Cost: task.cost_usd > 0 && dollars(task.cost_usd),
          Note: task.note,
        }}
      />
    </Card>
  );
}

/** The data of an extraction, or the findings of an audit. */
function RawData({ id, data }: { id: number; data: unknown }) {
  const text = JSON.stringify(data ?? [], null, 2);
  if (text === '[]') return null;
  return (
    <>
      <pre>{text.slice(0, maxShown)}</pre>
      {text.length > maxShown && <p class="muted"><MessageText text={`The rest is shown by \`errand fleet show ${id}\`.`} /></p>}
    </>
  );
}

function Result({ task: { id, type, review, reason, result } }: { task: Task }) {
  if (!reason && !result) return null;
  const { answer, evidence, trace, data, findings, warnings } = result ?? {};
  const run = trace?.split(/[\\/]/).at(-2) ?? trace;
  return (
    <Card title={review === 'question' ? 'Question' : 'Result'} actions={run && <a href={at`#/runs/${run}`}>What the model saw</a>}>
      {reason && reason !== answer && <p>{reason}</p>}
      {answer && <p>{answer}</p>}
      {!reason && !answer && <p class="muted">It gave no answer.</p>}
      {evidence?.map(({ quote }, i) => <small key={i}>“{quote}”</small>)}
      {result && <Receipt of={result} />}
      <Warnings texts={warnings} />
      {type === 'act' ? run && result && <Output run={run} of={result} /> : <RawData id={id} data={data ?? findings} />}
    </Card>
  );
}

function Details({ task, onChange }: { task: Task; onChange: () => void }) {
  const [tone, state] = states[task.state];
  return (
    <>
      <div class="row">
        <Badge tone={tone}>{state}</Badge>
        {task.state === 'succeeded' && <VerifiedBadge verified={task.result?.verified} />}
        {task.verdict && <Badge>{verdictOf(task)}</Badge>}
      </div>
      <Result task={task} />
      <Decision key={`${task.state_id} ${task.review_id}`} task={task} onChange={onChange} />
      <About task={task} />
      {Boolean(task.children) && (
        <section class="stack">
          <h2>Its targets</h2>
          <MatchingTasks parent={task.id} />
        </section>
      )}
      {task.attempts.map((attempt) => (
        <Card key={attempt.id} title={`Attempt ${attempt.number}`} about={[moment(attempt.started), attempt.slot, attempt.outcome?.replace('_', ' ') ?? 'running', attempt.reason].filter(Boolean).join(' · ')}>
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
    <Page title={`Task ${id}`} about={task.data && workOf(task.data)} back={['#/fleet', 'Fleet']}>
      <Loaded load={task}>{(loaded) => <Details task={loaded} onChange={task.reload} />}</Loaded>
    </Page>
  );
}
