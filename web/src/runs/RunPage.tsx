import { useEffect, useState } from 'preact/hooks';
import { api, at } from '../api/client';
import type { Api } from '../api/types';
import { gaveUpName, stepDetail, StepMark, stepName } from '../chat/Activity';
import { Markdown } from '../chat/Markdown';
import { SaveProcedure } from '../procedures/SaveProcedure';
import { StatusBadge } from '../ui/badges';
import { Button } from '../ui/Button';
import { ago, count, dollars, duration } from '../ui/format';
import { useLoad } from '../ui/hooks';
import { Page, Stats } from '../ui/layout';
import { Empty, Loaded, Problem, Warning } from '../ui/states';
import { Ending } from './Ending';
import { ModelInput } from './ModelInput';
import { Picture } from './Picture';
import { CheckBadge, kindOf, statusOf } from './summary';

const sent = (usage: Api['LlmUsage']) => usage.input_tokens + usage.cached_tokens + usage.cache_write_tokens;

function Step({ run, step }: { run: Api['Run']; step: Api['TraceStep'] }) {
  const gaveUp = step.text === 'finish' && step === run.steps.at(-1) && run.result !== undefined && run.result.status !== 'done';
  const name = gaveUp ? gaveUpName : stepName(step.text);
  const doubtful = gaveUp || step.outcome === 'unchanged';
  return (
    <div class="step">
      <StepMark failed={step.failed} doubtful={doubtful} />
      <div class="grow">
        <p>{name}</p>
        <small>{[stepDetail(step), step.duration_ms && duration(step.duration_ms)].filter(Boolean).join(' · ')}</small>
        {step.url && <small class="clip">{step.url}</small>}
      </div>
      {step.picture && <Picture path={at`/v1/runs/${run.id}/steps/${step.n}/picture`} label={`The page after: ${name}`} />}
    </div>
  );
}

function Timeline({ run }: { run: Api['Run'] }) {
  const [seen, setSeen] = useState(0);
  const stepsOf = (turn: number) => run.steps.filter((step) => step.turn === turn).map((step) => <Step key={step.n} run={run} step={step} />);
  const unasked = stepsOf(0);
  if (!run.turns.length && !unasked.length) return <Empty icon="runs" title="No steps are on record">{run.status ? 'No model had answered when it ended.' : 'The first will appear here.'}</Empty>;
  return (
    <>
      <ol class="timeline" aria-label="Timeline">
        {unasked.length > 0 && <li class="card stack">{unasked}</li>}
        {run.turns.map((turn) => (
          <li key={turn.n} class={turn.parent ? 'card stack nested' : 'card stack'}>
            <div class="row">
              <h2>Turn {turn.n}</h2>
              <small class="heading">
                {[turn.model, count(sent(turn.usage) + turn.usage.output_tokens, 'token'), duration(turn.duration_ms), turn.usage.cost_usd && dollars(turn.usage.cost_usd)].filter(Boolean).join(' · ')}
              </small>
              <Button small onClick={() => setSeen(turn.n)}>What the model saw</Button>
            </div>
            {turn.same && <Warning>This looked the same as the turn before: {turn.same}.</Warning>}
            {turn.text && <Markdown text={turn.text} />}
            <Problem error={turn.error} />
            {stepsOf(turn.n)}
          </li>
        ))}
      </ol>
      {seen > 0 && <ModelInput run={run.id} turn={seen} onClose={() => setSeen(0)} />}
    </>
  );
}

export function RunPage({ id }: { id: string }) {
  const [running, setRunning] = useState(false);
  const load = useLoad(() => api.get<Api['Run']>(at`/v1/runs/${id}`), [], running ? 2000 : 0);
  const run = load.data;
  useEffect(() => setRunning(run !== undefined && statusOf(run) === 'running'), [run]);
  const actions = run && (
    <>
      {run.conversation && <a class="button" href={at`#/chat/${run.conversation}`}>Open its chat</a>}
      {run.savable && <SaveProcedure savable run={id} task={run.task} />}
    </>
  );
  const about = run && <><StatusBadge status={statusOf(run)} /> <CheckBadge run={run} /> {kindOf(run)} · {ago(run.started)} · {id}</>;
  return (
    <Page title={run?.task || 'Run'} back={['#/runs', 'Runs']} about={about} actions={actions}>
      <Loaded load={load}>
        {(run) => (
          <>
            {run.result && <Ending run={run} result={run.result} />}
            <Stats
              figures={{
                Steps: run.steps.length,
                Time: run.duration_ms ? duration(run.duration_ms) : '–',
                'Tokens in': sent(run.usage).toLocaleString('en'),
                'Tokens out': run.usage.output_tokens.toLocaleString('en'),
                Cost: run.calls && !run.usage.cost_usd ? 'No price' : dollars(run.usage.cost_usd),
              }}
            />
            <Timeline run={run} />
          </>
        )}
      </Loaded>
    </Page>
  );
}
