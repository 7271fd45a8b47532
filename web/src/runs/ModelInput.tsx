import { useState } from 'preact/hooks';
import { api, at } from '../api/client';
import type { Api } from '../api/types';
import { Dialog } from '../ui/dialogs';
import { Choice } from '../ui/forms';
import { useLoad } from '../ui/hooks';
import { Loaded } from '../ui/states';
import { Picture } from './Picture';

const marks: Record<string, string> = { '+': 'added', '-': 'removed', '@': 'muted' };

function Diff({ diff }: { diff: string }) {
  if (!diff) return <>Nothing changed.</>;
  return <>{diff.trimEnd().split('\n').slice(2).map((line, i) => <span key={i} class={`line ${marks[line.charAt(0)] ?? ''}`}>{line}</span>)}</>;
}

/** Exactly what a model was sent in one turn. */
export function ModelInput({ run, turn, onClose }: { run: string; turn: number; onClose: () => void }) {
  const load = useLoad(() => api.get<Api['Sight']>(at`/v1/runs/${run}/turns/${turn}`), [turn]);
  const [view, setView] = useState('input');
  return (
    <Dialog wide title={`What the model saw in turn ${turn}`} onClose={onClose}>
      <div class="stack">
        <Loaded load={load}>
          {(sight) => (
            <>
              <Choice
                label="View"
                value={view}
                onChange={setView}
                options={[['input', 'Whole input'], ...(sight.previous ? [['diff', `Since turn ${sight.previous}`] as [string, string]] : []), ['reply', 'Reply']]}
              />
              <pre key={view} class="sight" tabIndex={0}>{view === 'diff' ? <Diff diff={sight.diff} /> : view === 'reply' ? sight.reply : sight.input}</pre>
              {view !== 'reply' && sight.images.length > 0 && (
                <div class="row">{sight.images.map((image, i) => <Picture key={i} base64={image.data} label={`Image ${i + 1} of this turn`} />)}</div>
              )}
            </>
          )}
        </Loaded>
      </div>
    </Dialog>
  );
}
