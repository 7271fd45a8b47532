import { useEffect, useState } from 'preact/hooks';
import type { Api } from '../api/types';
import { History, useHistory } from '../chat/History';
import { send, useConversation } from '../chat/turns';
import { Procedures } from '../procedures/Procedures';
import { PanelRecorder } from '../record/PanelRecorder';
import { ModelForm, NeedsModel, useModels } from '../settings/ModelForm';
import { ThemeChoice } from '../settings/SettingsPage';
import { Button } from '../ui/Button';
import { useSharedDraft } from '../ui/drafts';
import { Field } from '../ui/forms';
import { Icon, Logo } from '../ui/Icon';
import { Card } from '../ui/layout';
import { Loaded } from '../ui/states';
import { remember } from './memory';
import { PanelChat } from './PanelChat';
import { browserLanguage, languageKey, usePicked } from './picked';
import { useWaiting } from './waiting';
import { findDaemon, openConsole, watch } from './worker';

type View = 'Chat' | 'History' | 'Procedures' | 'Settings';

function Settings() {
  const models = useModels();
  const [language, setLanguage] = useSharedDraft(languageKey, '');
  return (
    <>
      <Card title="Model" about={models.data?.tiers.at(-1)?.model}>
        <Loaded load={models}>{(settings) => <ModelForm settings={settings} onSaved={models.reload} />}</Loaded>
      </Card>
      <Card title="Translation">
        <Field label="Translate into" value={language} onInput={(typed) => setLanguage(() => typed)} placeholder={browserLanguage()} hint="For “Translate this” in the menu of selected text." />
      </Card>
      <Card title="Theme" actions={<ThemeChoice />} />
      <Button icon="external" onClick={() => openConsole('/settings/sites')}>
        Sites, secrets and tools
      </Button>
    </>
  );
}

export function Panel({ windowId, resumed, onOpen }: { windowId: number; resumed?: string; onOpen: (id?: string) => void }) {
  const [view, setView] = useState<View>('Chat');
  const [id, setId] = useState(resumed);
  const conversation = useConversation(id);
  useHistory(); // its requests keep a daemon on demand alive while the panel is open
  const open = (opened?: string) => {
    setId(opened);
    onOpen(opened);
    setView('Chat');
  };
  const begin = async (into: string | undefined, message: Api['Message']) => {
    await findDaemon(); // which also wakes the link that a task needs
    const taken = await send(into, message);
    // The message has been taken. If a failure here were shown as its own, the person would send it a second time.
    await Promise.allSettled([remember(taken, message.page?.selection), watch(taken)]);
    open(taken);
    return taken;
  };
  const say = (message: Api['Message']) => begin(conversation.connection === 'gone' ? undefined : id, message);
  const replay = (text: string, values: Record<string, string>) => begin(undefined, { mode: 'replay', text, values, extension: true });
  const waiting = useWaiting(conversation, view === 'Chat');

  // A selection from the context menu never interrupts a turn, and never comes between a task and its correction.
  const [picked, onPickedUp] = usePicked(windowId);
  const loading = conversation.connection === 'loading';
  const occupied = conversation.working || conversation.turns.at(-1)?.message.mode === 'task';
  useEffect(() => {
    if (picked && !loading) open(occupied ? undefined : id);
  }, [picked, loading, occupied]);
  return (
    <>
      <header class="row bar">
        {view === 'Chat' ? <Logo /> : <Button kind="quiet" icon="back" label="Back to the chat" onClick={() => setView('Chat')} />}
        <h1 class="grow clip">{view === 'Chat' ? 'errand' : view}</h1>
        <nav class="row" aria-label="Panel">
          <Button kind="quiet" icon="plus" label="New chat" onClick={() => open()} />
          <Button kind="quiet" icon="clock" label="History" onClick={() => setView('History')} />
          <Button kind="quiet" icon="repeat" label="Procedures" onClick={() => setView('Procedures')} />
          <Button kind="quiet" icon="settings" label="Settings" onClick={() => setView('Settings')} />
        </nav>
      </header>
      {waiting && (
        <div class="note warn waiting" role="status">
          <Icon name="alert" />
          <span>{waiting === id ? 'The chat needs you.' : 'Another chat needs you.'}</span>
          <Button small onClick={() => open(waiting)}>
            Open it
          </Button>
        </div>
      )}
      <main class={view === 'Chat' ? undefined : 'sheet stack'}>
        {view === 'Chat' && (
          <NeedsModel waived={Boolean(id)}>
            <PanelChat conversation={conversation} onSend={say} onReplay={replay} picked={loading || occupied ? undefined : picked} onPickedUp={onPickedUp} />
          </NeedsModel>
        )}
        {view === 'History' && <History onOpen={open} onDeleted={(deleted) => deleted === id && setId(undefined)} />}
        {view === 'Procedures' && (
          <PanelRecorder>
            <Procedures onReplay={replay} />
          </PanelRecorder>
        )}
        {view === 'Settings' && <Settings />}
      </main>
    </>
  );
}
