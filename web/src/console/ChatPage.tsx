import { useEffect, useState } from 'preact/hooks';
import { at } from '../api/client';
import { Composer, type Extras, Suggestions } from '../chat/Composer';
import { DataShape, useDataShape } from '../chat/DataShape';
import { History } from '../chat/History';
import type { Host } from '../chat/host';
import { linkTo } from '../chat/source';
import { Thread } from '../chat/Thread';
import { goOnWith, send, useConversation } from '../chat/turns';
import { chatKey, modelFor } from '../compose/draft';
import { useBrowsers } from '../live/BrowsersPage';
import { LiveView } from '../live/LiveView';
import { NeedsModel } from '../settings/ModelForm';
import { Button } from '../ui/Button';
import { changeDraft, useSharedDraft } from '../ui/drafts';
import { Choice } from '../ui/forms';
import { useAction } from '../ui/hooks';
import { Page, useTitle } from '../ui/layout';
import { Empty } from '../ui/states';
import { replay } from './replay';
import { go } from './route';

type Mode = 'task' | 'chat';

const examples = {
  task: ['Open https://news.ycombinator.com and tell me the top story', 'Find the latest stable version on https://go.dev/dl'],
  chat: ['Summarise https://www.sqlite.org/whentouse.html', 'Compare the licences of SQLite and PostgreSQL, with sources'],
};

function Chat({ id }: { id?: string }) {
  const conversation = useConversation(id);
  const { turns } = conversation;
  const [chosen, changeMode] = useSharedDraft<Mode | null>(chatKey('context', id), null);
  const [suggestion, suggest] = useState<{ text: string }>();
  const [watching, setWatching] = useState(true);
  const sending = useAction();
  const data = useDataShape(id);
  const mode = chosen ?? (['chat', 'ask'].includes(turns.at(-1)?.message.mode ?? '') ? 'chat' : 'task');
  const title = turns[0]?.message.text ?? 'New chat';
  useTitle(title);

  const browsers = useBrowsers();
  const hasBrowser = browsers.data?.some((browser) => browser.conversation === id && id);
  const steps = turns.at(-1)?.activity.length;
  useEffect(() => {
    if (steps && !hasBrowser && conversation.working) browsers.reload();
  }, [steps]);

  const say = async (text: string, extras: Extras) => {
    const schema = mode === 'task' ? data.schema : undefined;
    const sentTo = await send(conversation.connection === 'gone' ? undefined : id, { mode, text, schema, ...extras });
    if (schema) data.forget();
    changeDraft<Mode | null>(chatKey('context', sentTo), null, () => mode);
    go(at`#/chat/${sentTo}`);
    return sentTo;
  };
  const model = modelFor(conversation);
  const host: Host = {
    showSource: (source) => linkTo(source) && open(linkTo(source), '_blank', 'noopener'),
    showRun: (run) => go(at`#/runs/${run}`),
    goOn: (turn) => sending.run(() => send(id, { ...goOnWith(turn), model })),
    resend: ({ message: { url, title, files } }, text, more) => send(id, { ...more, text, model, files: files?.map((file) => file.id), page: url ? { url, title } : undefined }),
    showBrowser: hasBrowser ? () => setWatching(true) : undefined,
  };
  return (
    <div class={hasBrowser && watching ? 'workspace split' : 'workspace'}>
      <header class="row bar">
        <h1 class="grow clip">{title}</h1>
        {hasBrowser && <Button kind="quiet" icon="browser" label={watching ? 'Hide the browser' : 'Show the browser'} onClick={() => setWatching(!watching)} />}
        <Button kind="quiet" icon="clock" label="History" onClick={() => go('#/chat/history')} />
        <Button kind="quiet" icon="plus" label="New chat" onClick={() => go('#/chat')} />
      </header>
      <div class="chat">
        <Thread conversation={conversation} host={host}>
          <Empty icon="spark" title="What should errand do?">
            <p>{mode === 'task' ? 'It works in a browser that you can watch, and is done only when the page shows it.' : 'Talk it through. It can read, search and use your tools.'}</p>
            <Suggestions texts={examples[mode]} onPick={(text) => suggest({ text })} />
          </Empty>
        </Thread>
        <Composer conversation={conversation} sending={sending} onSend={say} onReplay={replay} suggestion={suggestion} placeholder={mode === 'task' ? 'Describe a task, and where to do it…' : 'Ask anything…'}>
          <Choice<Mode> label="Mode" value={mode} onChange={(next) => changeMode(() => next)} options={[['task', 'Task'], ['chat', 'Chat']]} />
          {mode === 'task' && <DataShape of={data} />}
        </Composer>
      </div>
      {id && hasBrowser && watching && <LiveView key={id} name={id} />}
    </div>
  );
}

export function ChatPage({ rest: [id] }: { rest: string[] }) {
  if (id === 'history') {
    return (
      <Page title="History" back={['#/chat', 'Chat']}>
        <History onOpen={(opened) => go(at`#/chat/${opened}`)} />
      </Page>
    );
  }
  return (
    <NeedsModel waived={Boolean(id)}>
      <Chat id={id} />
    </NeedsModel>
  );
}
