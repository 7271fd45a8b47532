import { at } from '../api/client';
import { send } from '../chat/turns';
import { Procedures } from '../procedures/Procedures';
import { RecordButton, RecordingPage } from '../record/RecordingPage';
import { Page } from '../ui/layout';
import { go } from './route';

export function ProceduresPage({ rest: [part, id] }: { rest: string[] }) {
  if (part === 'recording' && id) return <RecordingPage id={id} />;
  return (
    <Page title="Procedures" about="Tasks that errand has learned, and repeats without a model." actions={<RecordButton />}>
      <Procedures onReplay={async (text, values) => go(at`#/chat/${await send(undefined, { mode: 'replay', text, values })}`)} />
    </Page>
  );
}
