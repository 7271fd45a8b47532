import { useState } from 'preact/hooks';
import type { Api } from '../api/types';
import { History, useHistory } from '../chat/History';
import { send, useConversation } from '../chat/turns';
import { Procedures } from '../procedures/Procedures';
import { ModelForm, NeedsModel, useModels } from '../settings/ModelForm';
import { ThemeChoice } from '../settings/SettingsPage';
import { Button } from '../ui/controls';
import { Logo } from '../ui/Icon';
import { Card } from '../ui/layout';
import { Loaded } from '../ui/states';
import { PanelChat } from './PanelChat';
import { findDaemon, openConsole } from './worker';

type View = 'Chat' | 'History' | 'Procedures' | 'Settings';

function Settings() {
  const models = useModels();
  return (
    <>
      <Card title="Model" about={models.data?.tiers.at(-1)?.model}>
        <Loaded load={models}>{(settings) => <ModelForm settings={settings} onSaved={models.reload} />}</Loaded>
      </Card>
      <Card title="Theme" actions={<ThemeChoice />} />
      <Button icon="external" onClick={() => openConsole('/settings/sites')}>
        Sites, secrets and tools
      </Button>
    </>
  );
}

export function Panel({ resumed, onOpen }: { resumed?: string; onOpen: (id?: string) => void }) {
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
    open(await send(into, message));
  };
  const say = (message: Api['Message']) => begin(conversation.connection === 'gone' ? undefined : id, message);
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
      <main class={view === 'Chat' ? undefined : 'sheet stack'}>
        {view === 'Chat' && (
          <NeedsModel waived={Boolean(id)}>
            <PanelChat conversation={conversation} onSend={say} />
          </NeedsModel>
        )}
        {view === 'History' && <History onOpen={open} onDeleted={(deleted) => deleted === id && setId(undefined)} />}
        {view === 'Procedures' && <Procedures onReplay={(text, values) => begin(undefined, { mode: 'replay', text, values, extension: true })} />}
        {view === 'Settings' && <Settings />}
      </main>
    </>
  );
}
