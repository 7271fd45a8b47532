import { useState } from 'preact/hooks';
import { api, at } from '../api/client';
import type { Api } from '../api/types';
import { go } from '../console/route';
import { LiveView } from '../live/LiveView';
import { Button } from '../ui/Button';
import { Dialog } from '../ui/dialogs';
import { hostOf } from '../ui/format';
import { Field, Form } from '../ui/forms';
import { useLoad } from '../ui/hooks';
import { Page } from '../ui/layout';
import { Loaded } from '../ui/states';
import { RecordingView, useRecording } from './RecordingView';

const pageOf = (id: string) => at`#/procedures/recording/${id}`;

/** Begins a recording in errand's own browser, and leads back to those that are not saved yet. */
export function RecordButton() {
  const [open, setOpen] = useState(false);
  const [url, setUrl] = useState('');
  const unsaved = useLoad(() => api.get<Api['RecordingInfo'][]>('/v1/recordings')).data ?? [];
  const begin = async () => go(pageOf((await api.post<Api['RecordingInfo']>('/v1/recordings', { url })).id));
  return (
    <>
      {unsaved.map(({ id, url = '' }) => <a key={id} class="button" href={pageOf(id)}>Unsaved: {hostOf(url)}</a>)}
      <Button icon="pointer" onClick={() => setOpen(true)}>Record</Button>
      {open && (
        <Dialog title="Record a procedure" onClose={() => setOpen(false)}>
          <Form action="Start recording" onSubmit={begin} onCancel={() => setOpen(false)}>
            <p class="muted">Do a task once by hand, and errand can repeat it with other values. No model is needed.</p>
            <Field label="Page to begin on" required value={url} onInput={setUrl} placeholder="https://example.com/orders" />
          </Form>
        </Dialog>
      )}
    </>
  );
}

export function RecordingPage({ id }: { id: string }) {
  const load = useRecording(id);
  return (
    <Page title="Record a procedure" back={['#/procedures', 'Procedures']}>
      <Loaded load={load}>
        {(recording) => (
          <div class="teaching">
            {!recording.stopped && !recording.tab && <LiveView name={id} personOnly />}
            <RecordingView recording={recording} onChange={load.reload} onOver={() => go('#/procedures')} />
          </div>
        )}
      </Loaded>
    </Page>
  );
}
