import type { Api } from '../api/types';
import { count, duration, sentence } from '../ui/format';
import { Icon } from '../ui/Icon';
import { Spinner } from '../ui/states';
import type { Turn } from './turns';

type Event = Api['Event'];

const progressLabels: Record<string, string> = {
  browser: 'Working in the browser',
  browser_navigate: 'Opening a page',
  browser_snapshot: 'Looking at the page',
  browser_click: 'Clicking',
  browser_type: 'Typing',
  browser_fill_form: 'Filling in the form',
  web_fetch: 'Reading a page',
  web_search: 'Searching the web',
  collect_rows: 'Collecting rows',
  write_file: 'Writing a file',
  ask_user: 'Waiting for your answer',
  finish: 'Checking the evidence',
};

const decisions = { once: 'Allowed once', session: 'Allowed for this session', always: 'Always allowed', no: 'Declined' };

export function stepName(text: string | undefined, tool = ''): string {
  if (text === 'finish' || tool === 'finish') return 'Check the evidence';
  return sentence(text || tool.replace(/^browser_/, '').replaceAll('_', ' '));
}

/** Leaves out a detail that only says again what the step was. */
export function stepDetail(step: { text?: string; detail?: string; outcome?: string }): string {
  return (step.detail ?? '').replace(step.text ? `: ${step.text}` : '', '');
}

/** A model may finish by saying that it has not done the task. That call works, but it deserves no tick. */
export const gaveUpName = 'End without having done the task';

export function StepMark({ failed, doubtful }: { failed?: boolean; doubtful: boolean }) {
  return (
    <span class={failed ? 'bad' : doubtful ? 'warn' : 'good'}>
      <Icon name={failed ? 'close' : doubtful ? 'alert' : 'check'} />
    </span>
  );
}

function decisionOf({ answer, subject = '', detail }: Event): string {
  return answer ? `${decisions[answer]}: ${subject.replace(/^(tool|write):/, '')}` : `Approval withdrawn, since ${detail ?? ''}`;
}

function Line({ event, over, asking, gaveUp }: { event: Event; over: boolean; asking: boolean; gaveUp: boolean }) {
  switch (event.kind) {
    case 'call': {
      const doing = asking && event.tool !== 'browser' ? 'Waiting for your answer' : (progressLabels[event.tool ?? ''] ?? stepName('', event.tool));
      return (
        <>
          {over ? <Icon name="stop" /> : <Spinner />}
          <span class="grow">{over ? `${stepName('', event.tool)}: stopped, and may have taken effect` : [doing, event.text].filter(Boolean).join(': ')}</span>
        </>
      );
    }
    case 'result':
      return (
        <>
          <StepMark failed={event.failed} doubtful={gaveUp || event.outcome === 'unchanged'} />
          <span class="grow">
            {gaveUp ? gaveUpName : stepName(event.text, event.tool)}
            {(event.failed || event.outcome === 'unchanged') && <small>{sentence(stepDetail(event).replace(`${event.outcome ?? ''}: `, ''))}</small>}
          </span>
          {(event.duration_ms ?? 0) >= 1000 && <small>{duration(event.duration_ms ?? 0)}</small>}
        </>
      );
    case 'reply':
      return (
        <>
          <Icon name="chat" />
          <span class="grow muted">{`You answered: ${event.text ?? ''}`}</span>
        </>
      );
    case 'decision':
      return (
        <>
          <Icon name="shield" />
          <span class="grow muted">{decisionOf(event)}</span>
        </>
      );
    default:
      return (
        <>
          <Icon name={event.kind === 'text' ? 'chat' : 'alert'} />
          <span class="grow muted aside">{event.text}</span>
        </>
      );
  }
}

/** The steps of a turn: open while it runs or if it went wrong, and folded once it is done. */
export function Activity({ turn }: { turn: Turn }) {
  const { activity, end } = turn;
  const thinking = !end && !turn.text && !turn.approvals.length && !activity.some((event) => event.kind === 'call' && event.tool !== 'browser');
  if (!activity.length && !thinking) return null;
  const steps = activity.filter((event) => event.kind === 'result' || event.kind === 'call').length;
  const failed = activity.filter((event) => event.failed).length;
  const lastStep = activity.findLast((event) => event.kind === 'result');
  const gaveUp = lastStep?.tool === 'finish' && !lastStep.failed && end !== undefined && end.result?.status !== 'done';
  const list = (
    <ol class="steps">
      {activity.map((event, i) => (
        <li key={i} class={event.parent ? 'nested' : undefined}>
          <Line event={event} over={Boolean(end)} asking={turn.approvals.length > 0} gaveUp={gaveUp && event === lastStep} />
        </li>
      ))}
      {thinking && (
        <li class="muted">
          <Spinner />
          {turn.message.mode === 'replay' ? 'Replaying' : 'Thinking'}
        </li>
      )}
    </ol>
  );
  if (!end || !steps) return list;
  return (
    <details class="fold" open={end.result?.status !== 'done' || activity.some((event) => event.kind === 'notice')}>
      <summary>
        <Icon name="chevron" />
        {count(steps, 'step')}
        {failed > 0 && `, ${failed} failed`}
      </summary>
      {list}
    </details>
  );
}
