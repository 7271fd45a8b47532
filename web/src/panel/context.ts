// Which tabs a message from the panel is about. It reaches only those that the composer shows above it.

import { useState } from 'preact/hooks';
import type { Conversation, Turn } from '../chat/turns';
import { chatKey } from '../compose/draft';
import { changeDraft, useSharedDraft } from '../ui/drafts';
import { recall } from './memory';
import { currentTab, type Tab, tabById, useTabs } from './tab';

export type Mode = 'ask' | 'task';

/** What the person has chosen for a chat's next message. It is kept like the message's text. */
interface Choices {
  mode?: Mode;
  /** The tabs named with @. They stay for the messages that follow. */
  named: Tab[];
  /** A selection from the context menu, which takes the place of the tab in front. */
  picked?: Tab;
}

const none: Choices = { named: [] };

/** Choices that hold only while the same page is in front. */
interface Passing {
  scope: string;
  leftOut?: 'page' | { selection: string };
  /** The next task is for the tab in front, and not for that of the task before. */
  moved?: boolean;
}

export interface Subject {
  /** The tab that the message is about, if there is one. */
  tab?: Tab;
  /** The task that the message goes on with, wherever the person is looking. */
  continues?: Turn;
  /** The tab in front, if errand can read it. */
  front?: Tab;
}

/** A task goes on in the tab that it was last in. After a restart of the browser, that number may be another tab's. */
export async function taskSubject({ id = '' }: Conversation, continues: Turn): Promise<Subject> {
  const { message, activity, end } = continues;
  const memory = await recall(id);
  const tab = memory && (await tabById(activity.findLast((event) => event.tab)?.tab ?? message.tab));
  const unfinished = end?.result?.status !== 'done' && message.selection;
  return { continues, tab: tab && { ...tab, selection: tab.selection || (unfinished && memory.selections[0]) || '' } };
}

export function useMessageContext(conversation: Conversation) {
  const { id, turns } = conversation;
  const last = turns.at(-1);
  const [choices, change] = useSharedDraft(chatKey('context', id), none);
  const [passing, setPassing] = useState<Passing>({ scope: '' });
  const mode = choices.mode ?? (last?.message.mode === 'task' ? 'task' : 'ask');
  const scopeOf = (front?: Tab) => `${id} ${front?.id} ${front?.url}`;

  const find = async (): Promise<Subject> => {
    const front = await currentTab();
    const { leftOut, moved } = passing.scope === scopeOf(front) ? passing : ({} as Passing);
    if (choices.picked) return { front, tab: choices.picked };
    const continues = mode === 'task' && last?.message.mode === 'task' && !moved ? last : undefined;
    if (leftOut === 'page' && !continues) return { front };
    const tab = continues ? (await taskSubject(conversation, continues)).tab : front;
    const dropped = typeof leftOut === 'object' && leftOut.selection === tab?.selection;
    return { front, continues, tab: tab && dropped ? { ...tab, selection: '' } : tab };
  };
  const subject = useTabs(find, [id, mode, passing, choices.picked?.selection, turns.length, last?.activity.length, Boolean(last?.end)]) ?? {};
  const pass = (more: Omit<Passing, 'scope'>) => setPassing({ scope: scopeOf(subject.front), ...more });
  return {
    mode,
    named: choices.named,
    picked: choices.picked,
    /** What is shown. A message asks `find` again as it is sent. */
    subject,
    find,
    setMode: (next: Mode) => change((old) => ({ ...old, mode: next })),
    name: (tab: Tab) => change((old) => ({ ...old, named: [...old.named.filter((other) => other.id !== tab.id), tab] })),
    unname: (tab: Tab) => change((old) => ({ ...old, named: old.named.filter((other) => other.id !== tab.id) })),
    pick: (picked?: Tab) => change((old) => ({ ...old, picked })),
    leaveOut: (leftOut: Passing['leftOut']) => pass({ leftOut, moved: passing.scope === scopeOf(subject.front) && passing.moved }),
    moveToFront: () => pass({ moved: true }),
    /** Hands the choices to the chat that has taken a message. */
    sent(into: string) {
      setPassing({ scope: passing.leftOut === 'page' ? passing.scope.replace(/^\S+/, into) : '', leftOut: 'page' });
      change(({ mode: kept }) => ({ mode: kept, named: [] }));
      changeDraft(chatKey('context', into), none, () => ({ mode, named: choices.named }));
    },
  };
}

export type Context = ReturnType<typeof useMessageContext>;
