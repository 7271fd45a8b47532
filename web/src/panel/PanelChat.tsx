import { useEffect, useState } from 'preact/hooks';
import type { Picked } from '../../../extension/src/messages';
import type { Api } from '../api/types';
import { Composer, type Extras, Suggestions } from '../chat/Composer';
import { DataShape, useDataShape } from '../chat/DataShape';
import type { Host } from '../chat/host';
import { Thread } from '../chat/Thread';
import { type Conversation, goOnWith } from '../chat/turns';
import { hasUnsent, modelFor } from '../compose/draft';
import type { Replay } from '../procedures/ReplayDialog';
import { Choice } from '../ui/forms';
import { useAction } from '../ui/hooks';
import { Empty } from '../ui/states';
import { type Context, type Mode, taskSubject, useMessageContext } from './context';
import { ContextChips, nounFor, tabsToName } from './ContextChips';
import { about, aboutAgain } from './message';
import { messageFor, sendsItself, tabOf, wordsFor } from './picked';
import { reveal } from './tab';
import { findDaemon, openConsole } from './worker';

interface Props {
  conversation: Conversation;
  /** Gives the id of the conversation that took the message. */
  onSend: (message: Api['Message']) => Promise<string>;
  onReplay: Replay;
  /** A selection from the context menu that is for this chat. */
  picked?: Picked;
  onPickedUp: () => void;
}

function Welcome({ context: { mode, subject, named }, onPick }: { context: Context; onPick: (text: string) => unknown }) {
  const { tab, front } = subject;
  if (mode === 'task') {
    return (
      <Empty icon="pointer" title="Give errand a task">
        It works in {tab ? 'this tab, where you are signed in' : 'a tab of its own'}, and asks before it acts on a site. It leaves your other tabs alone unless you name them with @.
      </Empty>
    );
  }
  if (!tab && named.length === 0) {
    return (
      <Empty icon="spark" title="Ask anything">
        {front ? 'This page is left out.' : 'Chrome lets no extension read this page. Open a site to ask about it.'}
      </Empty>
    );
  }
  const noun = tab && named.length === 0 && nounFor(tab);
  const texts = noun ? [`Summarise this ${noun}`, 'List the key facts and figures', 'Explain it in plain words'] : ['Compare them in a table', 'Where do they disagree?'];
  return (
    <Empty icon="spark" title={noun ? `Ask about this ${noun}` : 'Ask about these tabs'}>
      <p>Answers point to the passages that they come from.</p>
      <Suggestions texts={texts} onPick={onPick} />
    </Empty>
  );
}

export function PanelChat({ conversation, onSend, onReplay, picked, onPickedUp }: Props) {
  const context = useMessageContext(conversation);
  const [suggestion, suggest] = useState<{ text: string }>();
  const sending = useAction();
  const data = useDataShape(conversation.id);
  const model = modelFor(conversation) || undefined;

  const say = async (text: string, extras: Extras = { model }) => {
    // Until its turns are known, nothing says which tab the chat's task is in.
    if (conversation.id && conversation.turns.length === 0 && conversation.connection !== 'gone') throw new Error('This chat is still loading. Send the message again in a moment.');
    await findDaemon();
    const schema = context.mode === 'task' ? data.schema : undefined;
    const id = await onSend({ ...(await about(conversation, context.mode, await context.find(), context.named)), ...extras, text, schema });
    if (schema) data.forget();
    context.sent(id);
    return id;
  };
  const again: NonNullable<Host['resend']> = async (turn, text, more) => {
    await findDaemon();
    const files = turn.message.files?.map((file) => file.id);
    return onSend({ ...(await aboutAgain(conversation, turn)), files, text, ...more, model });
  };
  const host: Host = {
    showSource: (source) => sending.run(() => reveal(source)),
    showRun: (run) => openConsole(`/runs/${run}`),
    goOn: (turn) =>
      sending.run(async () => {
        await findDaemon();
        await onSend({ ...(await about(conversation, 'task', await taskSubject(conversation, turn), context.named)), ...goOnWith(turn), model });
      }),
    resend: again,
  };

  const takeUp = async (pick: Picked) => {
    const tab = await tabOf(pick);
    const offer = () => {
      context.setMode('ask');
      context.pick(tab);
      suggest({ text: wordsFor(pick) });
    };
    if (!sendsItself(pick)) return offer();
    try {
      await onSend({ ...(await messageFor(pick, tab)), model });
    } catch (error) {
      offer();
      throw error;
    }
  };
  useEffect(() => {
    if (!picked || sending.busy) return;
    onPickedUp();
    void sending.run(() => takeUp(picked));
  }, [picked, sending.busy]);

  const { tab } = context.subject;
  const placeholder = context.mode === 'task' ? 'Describe a task…' : context.named.length > 0 ? 'Ask about these tabs…' : tab ? `Ask about this ${nounFor(tab)}…` : 'Ask anything…';
  return (
    <div class="chat">
      <Thread conversation={conversation} host={host}>
        <Welcome context={context} onPick={(text) => (hasUnsent(conversation) ? suggest({ text }) : sending.run(() => say(text)))} />
      </Thread>
      <Composer
        conversation={conversation}
        sending={sending}
        onSend={say}
        onReplay={onReplay}
        mentions={() => tabsToName(context)}
        suggestion={suggestion}
        above={<ContextChips context={context} />}
        placeholder={placeholder}
      >
        <Choice<Mode> label="Mode" value={context.mode} onChange={context.setMode} options={[['ask', 'Ask'], ['task', 'Task']]} />
        {context.mode === 'task' && <DataShape of={data} />}
      </Composer>
    </div>
  );
}
