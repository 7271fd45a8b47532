// Makes the API's messages of what the person has typed and the tabs that they have shown.

import type { Api } from '../api/types';
import { type Conversation, stop, type Turn } from '../chat/turns';
import type { Mode, Subject } from './context';
import { recall } from './memory';
import { capture, openTabs, sameSite, type Tab, tabById } from './tab';
import { checkFree, give } from './worker';

export const maxNamed = 8;

type Message = Api['Message'];

/** A tab as it is now. One that has gone to another site is no longer what the person named. */
async function stillOpen({ id, url, title }: Pick<Tab, 'id' | 'url' | 'title'>): Promise<Tab> {
  const now = await tabById(id);
  if (now && sameSite(now.url, url)) return { ...now, selection: '' };
  throw new Error(`The tab “${title || url}” ${now ? 'has gone to another site' : 'is closed'}. Take it out of the message, or open it and name it again.`);
}

async function describe(named: Tab[]): Promise<Api['NamedTab'][]> {
  return Promise.all(named.map(async (tab) => ({ id: tab.id, page: await capture(await stillOpen(tab)) })));
}

async function question(tab: Tab | undefined, named: Tab[]): Promise<Message> {
  const all = [...(tab ? [{ id: tab.id, page: await capture(tab) }] : []), ...(await describe(named))];
  return all[0] ? { mode: 'ask', page: all[0].page, tabs: all.slice(1) } : { mode: 'chat', extension: true };
}

async function task(conversation: Conversation, { tab, continues }: Subject, named: Tab[]): Promise<Message> {
  // A task that has moved on to another of its tabs keeps the one that it began in.
  const began = tab && continues && (await tabById(continues.message.tab));
  const keepsFirst = began && named.length < maxNamed && ![tab, ...named].some((other) => other.id === began.id);
  const tabs = await describe(keepsFirst ? [...named, began] : named);
  const own = tab && (await stillOpen(tab));
  const page = tab && own ? { ...(tab.selection && (await capture(tab))), url: own.url, title: own.title } : startOf(continues);
  // A turn gives its tabs back as it ends, which must not undo these gifts.
  await stop(conversation);
  const ids = [own, ...tabs].flatMap((one) => one?.id ?? []);
  await Promise.all(ids.map(checkFree));
  await Promise.all(ids.map(give));
  return { mode: 'task', extension: true, tab: own?.id, page, tabs };
}

/** Where a task began, for one whose tab has gone. errand opens that in a tab of its own. */
const startOf = (turn?: Turn) => (turn?.message.url ? { url: turn.message.url, title: turn.message.title } : undefined);

/** All of a message but its text and files. */
export function about(conversation: Conversation, mode: Mode, subject: Subject, named: Tab[]): Promise<Message> {
  // A selection leaves the rest of its page out, so that page can be named beside it.
  const others = named.filter((tab) => tab.id !== subject.tab?.id || (mode === 'ask' && subject.tab.selection));
  return mode === 'task' ? task(conversation, subject, others) : question(subject.tab, others);
}

async function wholeSelection(conversation: Conversation, beginning = ''): Promise<string> {
  if (!beginning.endsWith('…')) return beginning;
  const memory = await recall(conversation.id ?? '');
  const whole = memory?.selections.find((selection) => selection.startsWith(beginning.slice(0, -1)));
  if (!whole) throw new Error('That selection is no longer kept. Select the text again, and send a new message.');
  return whole;
}

/** The same for a message that is edited or tried again. It is about the pages of that time, and not the tab in front. */
export async function aboutAgain(conversation: Conversation, turn: Turn): Promise<Message> {
  const { mode, url, title = '', tabs = [] } = turn.message;
  const selection = await wholeSelection(conversation, turn.message.selection);
  const named = tabs.map((tab) => ({ id: tab.id ?? 0, url: tab.url, title: tab.title ?? '', selection: '' }));
  if (mode === 'task') {
    const tab = await tabById(turn.message.tab);
    const isSame = tab && url && sameSite(tab.url, url);
    return about(conversation, mode, { tab: isSame ? { ...tab, selection } : undefined, continues: turn }, named);
  }
  if (!url) return { extension: true };
  if (selection) return { extension: true, page: { url, title, selection }, tabs: await describe(named) };
  const withoutHash = (address: string) => address.replace(/#.*/, '');
  const tab = (await openTabs()).find((open) => withoutHash(open.url) === withoutHash(url));
  if (!tab) throw new Error(`“${title || url}” is no longer open. Open it again to ask about it.`);
  return question(tab, named);
}
