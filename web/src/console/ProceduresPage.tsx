import { at } from '../api/client';
import { send } from '../chat/turns';
import { Procedures } from '../procedures/Procedures';
import { Page } from '../ui/layout';
import { go } from './route';

export function ProceduresPage() {
  return (
    <Page title="Procedures" about="Tasks that errand has learned, and repeats without a model.">
      <Procedures onReplay={async (text, values) => go(at`#/chat/${await send(undefined, { mode: 'replay', text, values })}`)} />
    </Page>
  );
}
