import type { Api } from '../api/types';
import type { Tone } from '../ui/badges';
import { procedureName } from './format';

export type Login = Api['FleetLogin'];
export type Slot = Api['FleetSlot'];
export type Brief = Api['ReportBrief'];
export type Report = Api['ReportReport'];
export type Figures = Api['ReportFigures'];
export type Tally = Pick<Figures, 'succeeded' | 'rejected' | 'failed'>;
export type Write = Omit<Api['FleetWrite'], 'fingerprint'>;
type State = Api['FleetTask']['state'];
type Question = NonNullable<Brief['review']>;

/** Every state has a count. */
export type Overview = Api['ReportOverview'] & { tasks: Record<State, number> };

/** A result's shape depends on the task's type. */
export type Task = Omit<Api['FleetDetail'], 'result' | 'review'> & {
  review?: Question;
  result?: Partial<Api['AgentResult']> & { trace?: string; findings?: unknown };
};

export const states: Record<State, [Tone, string]> = {
  queued: ['plain', 'Queued'],
  running: ['info', 'Running'],
  review: ['warn', 'In review'],
  succeeded: ['good', 'Succeeded'],
  failed: ['bad', 'Failed'],
  cancelled: ['plain', 'Cancelled'],
};

/** What each review asks, and the words for yes and no. */
export const questions: Record<Question, [string, string, string]> = {
  dry_run: ['May the real run send this?', 'Approve', 'Reject'],
  write: ['May this further write leave?', 'Approve', 'Reject'],
  question: ['What is your answer?', 'Answer', 'Cancel the task'],
  unsure: ['Did the writes that left do the job?', 'It is done', 'It is not done'],
};

/** Says in a few words what a task does. */
export function workOf({ type, procedure, template, schema, instruction }: Api['FleetSpec']): string {
  const work = { script: `Replay ${procedureName(procedure) ?? ''}`, act: instruction ?? '', extract: `Extract ${schema ?? ''}`, audit: `Audit with ${template ?? ''}` };
  return work[type];
}

export const canCancel = (task: Task) => task.state === 'queued' || task.state === 'running';

export const canRetry = (task: Task) => task.state === 'failed' || task.state === 'cancelled' || task.review === 'unsure' || task.verdict === 'rejected';

/** A person's word on a task that has ended. To accept a failure is only to have seen it. */
export function verdictOf({ state, verdict }: Task): string {
  if (verdict === 'rejected') return 'Result rejected';
  return state === 'failed' ? 'Acknowledged' : 'Result accepted';
}
