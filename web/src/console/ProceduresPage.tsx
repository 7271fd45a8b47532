import { Procedures } from '../procedures/Procedures';
import { RecordButton, RecordingPage } from '../record/RecordingPage';
import { Page } from '../ui/layout';
import { replay } from './replay';

export function ProceduresPage({ rest: [part, id] }: { rest: string[] }) {
  if (part === 'recording' && id) return <RecordingPage id={id} />;
  return (
    <Page title="Procedures" about="Tasks that errand has learned, and repeats without a model." actions={<RecordButton />}>
      <Procedures onReplay={replay} />
    </Page>
  );
}
