import type { Tone } from '../ui/states';

export type State = 'queued' | 'running' | 'review' | 'succeeded' | 'failed' | 'cancelled';
export type Question = 'dry_run' | 'write' | 'unsure';

export interface Login {
  name: string;
  health: 'green' | 'yellow' | 'red';
  reason?: string;
}

export interface Slot {
  name: string;
  pool: string;
  state: 'cold' | 'idle' | 'busy' | 'signing_in' | 'broken';
  task?: number;
  problem?: string;
  logins: Login[];
}

export interface Brief {
  id: number;
  type: string;
  target: string;
  review?: Question;
  text: string;
  at: string;
}

export interface Overview {
  tasks: Record<State, number>;
  pools: Record<string, unknown>;
  slots: Slot[];
  halts: { site: string; reason: string }[];
  oldest_queued?: string;
  review: Brief[];
  failures: Brief[];
  unacknowledged: number;
  results: Brief[];
  alerts: { id: number; at: string; kind: string; text: string }[];
  outbox: { destination: string; waiting: number; error?: string }[];
}

export interface Tally {
  succeeded: number;
  rejected: number;
  failed: number;
  p50_ms: number;
  p95_ms: number;
}

export interface Figures extends Tally {
  success: number;
  cost_usd: number;
  escalations: { busiest_day: number };
  relogins: number;
  missed: string[];
  series: (Tally & { from: string })[];
}

export interface Report {
  targets: { success: number; p95_ms: number; escalations_a_day: number };
  pools: Figures[];
}

export interface Write {
  method: string;
  url: string;
  fields: { name: string; value: string }[];
  partial?: boolean;
}

export interface Task {
  id: number;
  state: State;
  type: string;
  target?: string;
  instruction?: string;
  origin: string;
  reason?: string;
  review?: Question;
  pending?: Write;
  verdict?: 'accepted' | 'rejected';
  note?: string;
  result?: { answer?: string; trace?: string; data?: unknown; findings?: unknown; parts?: unknown; evidence?: { quote: string }[] | null };
  attempts: { id: string; number: number; slot: string; outcome?: string; reason?: string; journal: Write[] }[];
}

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
  unsure: ['Did the writes that left do the job?', 'It is done', 'It is not done'],
};
