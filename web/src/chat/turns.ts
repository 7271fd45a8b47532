import { useEffect, useState } from 'preact/hooks';
import { api, at } from '../api/client';
import { type Connection, follow } from '../api/events';
import type { Api } from '../api/types';
import { forgetChat } from '../compose/draft';

type Event = Api['Event'];

/** A message, and all that came of it. */
export interface Turn {
  /** Its place in the conversation, from 1. */
  number: number;
  message: Event;
  /** Is set once an edit or a retry has taken its place. */
  replaced?: boolean;
  run?: string;
  criteria?: Event['criteria'];
  /** Those that have been sent or stopped so far. */
  writes: Api['AgentWrite'][];
  /** Calls, results, notices, decisions, and the text that came between them. */
  activity: Event[];
  /** The reply so far. */
  text: string;
  approvals: Event[];
  /** The model's question that waits for an answer. */
  question?: Event;
  plan?: Event['plan'];
  end?: Event;
}

function advance(turn: Turn, event: Event): Turn {
  const { activity, text, approvals } = turn;
  // What a model says ahead of a call is an aside, not the answer.
  const settled = text.trim() ? [...activity, { kind: 'text' as const, text }] : activity;
  switch (event.kind) {
    case 'run':
      return { ...turn, run: event.run };
    case 'criteria':
      return { ...turn, criteria: event.criteria };
    case 'writes':
      return { ...turn, writes: [...turn.writes, ...(event.writes ?? [])] };
    case 'text':
      return event.parent ? turn : { ...turn, text: text + (event.text ?? '') };
    case 'step':
      return { ...turn, activity: settled, text: '' };
    case 'call':
      return { ...turn, activity: [...settled, event], text: '' };
    case 'discard':
      return { ...turn, activity: [...activity, { ...event, kind: 'notice' }], text: event.parent ? text : '' };
    case 'result': {
      const call = activity.findLastIndex((other) => other.kind === 'call' && other.call === event.call && other.parent === event.parent);
      return { ...turn, activity: call < 0 ? [...activity, event] : activity.with(call, event) };
    }
    case 'approval':
      return { ...turn, approvals: [...approvals, event] };
    case 'decision': {
      const asked = approvals.find((other) => other.approval === event.approval);
      const running = activity.findLastIndex((other) => other.kind === 'call');
      const told = event.answer ?? event.detail;
      const noted = told ? activity.toSpliced(running < 0 ? activity.length : running, 0, { ...event, subject: asked?.subject }) : activity;
      return { ...turn, approvals: approvals.filter((other) => other !== asked), activity: noted };
    }
    case 'question':
      return { ...turn, question: event };
    case 'reply':
      return { ...turn, question: undefined, activity: [...activity, event] };
    case 'progress': {
      const running = activity.findLastIndex((other) => other.kind === 'call');
      const call = activity[running];
      return call ? { ...turn, activity: activity.with(running, { ...call, text: event.text }) } : turn;
    }
    case 'plan':
      return { ...turn, plan: event.plan };
    case 'end':
      return { ...turn, end: event, approvals: [], question: undefined };
    default:
      return { ...turn, activity: [...activity, event] };
  }
}

function apply(before: Turn[], events: Event[]): Turn[] {
  let turns = [...before];
  for (const event of events) {
    const last = turns.at(-1);
    const { replaces } = event;
    if (replaces) turns = turns.map((turn) => (turn.number >= replaces ? { ...turn, replaced: true } : turn));
    if (event.kind === 'message') turns.push({ number: turns.length + 1, message: event, writes: [], activity: [], text: '', approvals: [] });
    else if (last) turns[turns.length - 1] = advance(last, event);
  }
  return turns;
}

export interface Conversation {
  id?: string;
  turns: Turn[];
  connection: Connection;
  working: boolean;
}

export function useConversation(id: string | undefined): Conversation {
  const fresh = { id, turns: [] as Turn[], connection: (id ? 'loading' : 'live') as Connection };
  const [state, setState] = useState(fresh);
  useEffect(() => {
    setState(fresh);
    const following = new AbortController();
    if (id) void follow(id, following.signal, (events, connection) => setState((old) => ({ id, connection, turns: apply(old.turns, events) })));
    return () => following.abort();
  }, [id]);
  const now = state.id === id ? state : fresh;
  return { ...now, working: now.turns.some((turn) => !turn.end) };
}

const changes = new EventTarget();

/** Counts the messages and deletions of this window, after which a list of conversations is stale. */
export function useChanges(): number {
  const [count, setCount] = useState(0);
  useEffect(() => {
    const changed = () => setCount((n) => n + 1);
    changes.addEventListener('change', changed);
    return () => changes.removeEventListener('change', changed);
  }, []);
  return count;
}

/** Sends a message, in a new conversation if none is named, and gives the conversation's id. */
export async function send(id: string | undefined, message: Api['Message']): Promise<string> {
  const accepted = await api.post<Api['Accepted']>(id ? at`/v1/conversations/${id}/messages` : '/v1/conversations', message);
  changes.dispatchEvent(new CustomEvent('change'));
  return accepted.conversation;
}

export async function stop({ id, working }: Conversation) {
  if (id && working) await api.post(at`/v1/conversations/${id}/stop`);
}

export async function remove(id: string) {
  await api.delete(at`/v1/conversations/${id}`);
  forgetChat(id);
  changes.dispatchEvent(new CustomEvent('change'));
}

/** The end has them all, unless a crash cut the turn off. */
export function writesOf({ end, writes }: Turn) {
  return end?.result?.writes ?? (writes.length ? writes : undefined);
}

const goOn = 'Go on with this, from where it stands: ';

export function goOnWith({ message: { text = '', schema, model } }: Turn) {
  return { mode: 'task' as const, text: text.startsWith(goOn) ? text : goOn + text, schema, model };
}
