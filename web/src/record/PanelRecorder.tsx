import type { ComponentChildren } from 'preact';
import { api } from '../api/client';
import type { Api } from '../api/types';
import { currentTab } from '../panel/tab';
import { findDaemon, give } from '../panel/worker';
import { Button } from '../ui/Button';
import { useAction, useLoad } from '../ui/hooks';
import { Loaded, Problem } from '../ui/states';
import { RecordingView, useRecording } from './RecordingView';

async function recordThisTab() {
  const tab = await currentTab();
  if (!tab) throw new Error('Chrome lets no extension record this page. Open the site where the task begins.');
  await findDaemon(); // which also wakes the link that a recording needs
  await give(tab.id);
  await api.post('/v1/recordings', { tab: tab.id });
}

function Unsaved({ id, onOver }: { id: string; onOver: () => void }) {
  const load = useRecording(id);
  return <Loaded load={load}>{(recording) => <RecordingView recording={recording} onChange={load.reload} onOver={onOver} />}</Loaded>;
}

/** Offers to record the person's tab above its children, and takes their place until that recording is saved or discarded. */
export function PanelRecorder({ children }: { children: ComponentChildren }) {
  const all = useLoad(() => api.get<Api['RecordingInfo'][]>('/v1/recordings'), [], 5000);
  const beginning = useAction();
  const unsaved = all.data?.findLast(({ tab }) => tab);
  if (unsaved) return <Unsaved id={unsaved.id} onOver={all.reload} />;
  return (
    <>
      <Button icon="pointer" busy={beginning.busy} onClick={() => beginning.run(() => recordThisTab().then(all.reload))}>
        Record this tab
      </Button>
      <Problem error={beginning.error} />
      {children}
    </>
  );
}
