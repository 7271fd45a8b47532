import { useRef, useState } from 'preact/hooks';
import { api, ApiError, at } from '../api/client';
import type { Api } from '../api/types';
import { Dialog } from '../ui/dialogs';
import { useDraft } from '../ui/drafts';
import { Field, Form } from '../ui/forms';
import { Icon } from '../ui/Icon';
import { Warning } from '../ui/states';

type Procedure = Api['Procedure'];

export const editKey = (name: string) => `procedure ${name}`;

/** What was saved elsewhere while this editor was open. With no procedure, it was deleted. */
interface Conflict {
  theirs?: Procedure;
}

function ConflictNote({ theirs }: Conflict) {
  if (!theirs) return <div role="alert"><Warning>This procedure was deleted after you opened it. Nothing has been saved yet.</Warning></div>;
  return (
    <div class="conflict stack">
      <div role="alert">
        <Warning>This procedure was changed after you opened it, so nothing has been saved yet. Copy what you want to keep from the other version, and then save over it.</Warning>
      </div>
      <details class="fold" open>
        <summary>
          <Icon name="chevron" />
          The other version
        </summary>
        <pre tabIndex={0}>{theirs.source}</pre>
      </details>
    </div>
  );
}

/** The editor has no line numbers, so the caret goes to the line that a refusal names. */
function goToLine(field: HTMLTextAreaElement | null | undefined, line?: number) {
  if (!field || !line) return;
  const end = field.value.split('\n', line).join('\n').length;
  field.setSelectionRange(end, end);
  field.scrollTop = (line - 3) * parseFloat(getComputedStyle(field).lineHeight);
}

export function Editor({ procedure, onClose }: { procedure: Procedure; onClose: () => void }) {
  const { name } = procedure;
  // The list may be reloaded meanwhile, and an edit belongs to the version that it began from.
  const [opened] = useState({ source: procedure.source, digest: procedure.digest });
  const [edit, setEdit, forget] = useDraft(editKey(name), opened);
  const [conflict, setConflict] = useState<Conflict>();
  const frame = useRef<HTMLDivElement>(null);
  const close = () => {
    forget();
    onClose();
  };
  const save = async () => {
    try {
      await api.put(at`/v1/procedures/${name}`, { source: edit.source, replaces: conflict ? (conflict.theirs?.digest ?? '') : edit.digest });
      close();
    } catch (error) {
      if (error instanceof ApiError) goToLine(frame.current?.querySelector('textarea'), error.fault?.line);
      if (!(error instanceof ApiError && error.status === 409)) throw error;
      setConflict({ theirs: (await api.get<Procedure[]>('/v1/procedures')).find((other) => other.name === name) });
      return false;
    }
  };
  const action = !conflict ? 'Save as a new revision' : conflict.theirs ? 'Save over the other version' : 'Save it again';
  return (
    <Dialog wide title={`Edit ${name}`} unsaved={edit.source !== opened.source} onClose={close}>
      <Form action={action} danger={Boolean(conflict?.theirs)} onCancel={close} onSubmit={save}>
        <div ref={frame}>
          <Field label="YAML" name="source" required rows={conflict ? 10 : 20} value={edit.source} onInput={(source) => setEdit((old) => ({ ...old, source }))} />
        </div>
        {conflict && <ConflictNote {...conflict} />}
      </Form>
    </Dialog>
  );
}
