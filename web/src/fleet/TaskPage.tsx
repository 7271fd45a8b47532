import { api, at } from '../api/client';
import { Output } from '../chat/Output';
import { Receipt } from '../chat/Receipt';
import { go } from '../console/route';
import { Button, Field } from '../ui/controls';
import { useDraft } from '../ui/drafts';
import { dollars, duration, webAddress } from '../ui/format';
import { useAction, useLoad } from '../ui/hooks';
import { Card, Page, Table } from '../ui/layout';
import { Badge, Loaded, Problem, VerifiedBadge, Warning, Words } from '../ui/states';
import { Facts, procedureName, variableLines } from './Facts';
import { Found } from './TaskList';
import { moment } from './time';
import { canCancel, canRetry, questions, states, type Task, verdictOf, workOf, type Write } from './types';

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

function Decision({ task, onChange }: { task: Task; onChange: () => void }) {
  // A note that was typed for one question must not answer the next.
  const [note, setNote, forget] = useDraft(`task ${task.id} ${task.review_id ?? ''}`, '');
  const work = useAction();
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
        {yes && <Button kind="primary" disabled={work.busy} onClick={act('accept')}>{yes}</Button>}
        {no && <Button disabled={work.busy} onClick={act('reject')}>{no}</Button>}
        {canRetry(task) && <Button icon="reload" disabled={work.busy} onClick={act('retry')}>Run it again</Button>}
        {open && <Button disabled={work.busy} onClick={act('cancel')}>Cancel it</Button>}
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

function Details({ task, onChange }: { task: Task; onChange: () => void }) {
  const [tone, state] = states[task.state];
  const { answer, evidence, trace, data, findings } = task.result ?? {};
  const detail = data ?? findings;
  const text = detail ? JSON.stringify(detail, null, 2) : '[]';
  const run = trace?.split(/[\\/]/).at(-2) ?? trace;
  return (
    <>
      <div class="row">
        <Badge tone={tone}>{state}</Badge>
        {task.state === 'succeeded' && <VerifiedBadge verified={task.result?.verified} />}
        {task.verdict && <Badge>{verdictOf(task)}</Badge>}
      </div>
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
      <Decision task={task} onChange={onChange} />
      <About task={task} />
      {Boolean(task.children) && (
        <section class="stack">
          <h2>Its targets</h2>
          <Found parent={task.id} />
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
