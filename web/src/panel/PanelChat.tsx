import { useEffect, useState } from 'preact/hooks';
import type { Api } from '../api/types';
import { Composer, Suggestions } from '../chat/Composer';
import { Thread } from '../chat/Thread';
import { type Conversation, goOnWith, stop } from '../chat/turns';
import type { Host } from '../chat/TurnView';
import { Button, Choice } from '../ui/controls';
import { hostOf } from '../ui/format';
import { useAction } from '../ui/hooks';
import { Icon } from '../ui/Icon';
import { Empty } from '../ui/states';
import { capture, currentTab, reveal, type Tab, useTab } from './tab';
import { give, openConsole } from './worker';

type Mode = 'ask' | 'task';

function nounFor(tab: Tab): string {
  if (tab.selection) return 'selection';
  return /\.pdf($|[?#])/i.test(tab.url) ? 'PDF' : /youtube\.com\/(watch|shorts)|youtu\.be\//.test(tab.url) ? 'video' : 'page';
}

async function taskIn(conversation: Conversation, tab: Tab | undefined, text: string): Promise<Api['Message']> {
  if (!tab) return { mode: 'task', text, extension: true };
  // A turn gives its tab back as it ends, which must not undo this gift.
  await stop(conversation);
  await give(tab.id);
  return { mode: 'task', text, extension: true, tab: tab.id, page: { url: tab.url, title: tab.title } };
}

export function PanelChat({ conversation, onSend }: { conversation: Conversation; onSend: (message: Api['Message']) => Promise<void> }) {
  const [mode, setMode] = useState<Mode>('ask');
  const [leftOut, leaveOut] = useState({ selection: '', page: false });
  const sending = useAction();
  const seen = useTab();
  useEffect(() => leaveOut({ selection: '', page: false }), [seen?.id, seen?.url]);
  const lastMode = conversation.turns.at(-1)?.message.mode;
  useEffect(() => {
    if (lastMode === 'task' || lastMode === 'ask') setMode(lastMode);
  }, [lastMode]);

  const chosen = (tab: Tab | undefined) => (tab && !leftOut.page ? { ...tab, selection: mode === 'task' || tab.selection === leftOut.selection ? '' : tab.selection } : undefined);
  const say = async (text: string) => {
    const tab = chosen(await currentTab());
    if (mode === 'task') await onSend(await taskIn(conversation, tab, text));
    else await onSend(tab ? { mode: 'ask', text, page: await capture(tab) } : { mode: 'chat', text, extension: true });
  };
  const host: Host = {
    showSource: (source) => sending.run(() => reveal(source)),
    showRun: (run) => openConsole(`/runs/${run}`),
    goOn: (turn) => sending.run(async () => onSend(await taskIn(conversation, chosen(await currentTab()), goOnWith(turn).text))),
  };

  const tab = chosen(seen);
  const noun = tab && nounFor(tab);
  const context = tab ? (
    <div class="context">
      <Icon name={tab.selection ? 'quote' : 'page'} />
      <span class="grow clip">{tab.selection || tab.title || hostOf(tab.url)}</span>
      <Button kind="quiet" small icon="close" label={`Leave the ${noun} out`} onClick={() => leaveOut({ selection: tab.selection, page: !tab.selection })} />
    </div>
  ) : (
    seen && (
      <div class="context">
        <Button kind="quiet" small icon="plus" onClick={() => leaveOut({ selection: '', page: false })}>
          Use this page
        </Button>
      </div>
    )
  );
  return (
    <div class="chat">
      <Thread conversation={conversation} host={host}>
        {mode === 'task' ? (
          <Empty icon="pointer" title="Give errand a task">
            It works in {tab ? 'this tab, where you are signed in' : 'a tab of its own'}, and asks before it acts on a site. Your other tabs are left alone.
          </Empty>
        ) : tab ? (
          <Empty icon="spark" title={`Ask about this ${noun}`}>
            <p>Answers point to the passages that they come from.</p>
            <Suggestions texts={[`Summarise this ${noun}`, 'List the key facts and figures', 'Explain it in plain words']} onPick={(text) => sending.run(() => say(text))} />
          </Empty>
        ) : (
          <Empty icon="spark" title="Ask anything">
            {seen ? 'This page is left out.' : 'Chrome lets no extension read this page. Open a site to ask about it.'}
          </Empty>
        )}
      </Thread>
      <Composer conversation={conversation} sending={sending} onSend={say} above={context} placeholder={mode === 'task' ? 'Describe a task…' : tab ? `Ask about this ${noun}…` : 'Ask anything…'}>
        <Choice<Mode> label="Mode" value={mode} onChange={setMode} options={[['ask', 'Ask'], ['task', 'Task']]} />
      </Composer>
    </div>
  );
}
