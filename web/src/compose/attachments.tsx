import { useRef, useState } from 'preact/hooks';
import { api, ApiError, messageOf } from '../api/client';
import type { Api } from '../api/types';
import type { Conversation } from '../chat/turns';
import { Button } from '../ui/Button';
import { base64Of, takeFiles } from '../ui/files';
import { fileSize } from '../ui/format';
import { Icon } from '../ui/Icon';
import { Problem } from '../ui/states';
import { Chip } from './Chip';
import { maxCharacters, type MessageDraft } from './draft';

const maxBytes = 20 << 20;
const maxFiles = 10;

/** The files that a paste brings. Text that is too long for a message becomes one. */
export function pastedFiles(clipboard: DataTransfer | null): File[] {
  const text = clipboard?.getData('text/plain') ?? '';
  if (text.length > maxCharacters) return [new File([text], 'Pasted text.txt')];
  // Spreadsheets and word processors put a picture of the copied text beside it.
  return text.trim() && clipboard?.types.includes('text/html') ? [] : [...(clipboard?.files ?? [])];
}

async function upload(file: File): Promise<Api['Attachment']> {
  const body = { name: file.name || 'Pasted file', data: await base64Of(file) };
  const post = () => api.post<Api['Attachment']>('/v1/attachments', body);
  // The first try finds a daemon that has been restarted, and a second copy of a file harms nothing.
  return post().catch((error: unknown) => (error instanceof ApiError && [0, 401].includes(error.status) ? post() : Promise.reject(error)));
}

/** A file on its way to the daemon. One that failed is kept, since a pasted picture exists nowhere else. */
interface Pending {
  file: File;
  draftKey: string;
  done: Promise<void>;
  error?: string;
}

function whyNot(file: File, attached: number): string | undefined {
  if (file.size > maxBytes) return `“${file.name}” is not attached: it has ${fileSize(file.size)}, and the limit is 20 MB.`;
  if (file.size === 0) return `“${file.name}” is not attached: it is empty.`;
  return attached >= maxFiles ? `“${file.name}” is not attached: a message takes up to ${maxFiles} files.` : undefined;
}

export function useUploads(draft: MessageDraft) {
  const all = useRef(new Set<Pending>()).current;
  const [refused, setRefused] = useState({ draftKey: '', reasons: [] as string[] });
  const [, render] = useState({});
  const own = () => [...all].filter((pending) => pending.draftKey === draft.key);
  const dismiss = () => refused.reasons.length > 0 && setRefused({ draftKey: '', reasons: [] });
  const remove = (pending: Pending) => {
    all.delete(pending);
    render({});
  };
  const start = (file: File) => {
    const keep = (kept: Api['Attachment']) => void (all.delete(pending) && draft.setFiles((files) => [...files, kept]));
    const fail = (error: unknown) => void (pending.error = messageOf(error));
    const pending: Pending = { file, draftKey: draft.key, done: upload(file).then(keep, fail).then(() => render({})) };
    all.add(pending);
  };
  const add = (files: File[]) => {
    const reasons: string[] = [];
    for (const file of files) {
      const reason = whyNot(file, draft.current().files.length + own().length);
      if (reason) reasons.push(reason);
      else start(file);
    }
    setRefused({ draftKey: draft.key, reasons });
  };
  /** Waits for the files that are on their way. A message never leaves without one that it shows. */
  const settled = async () => {
    await Promise.all(own().map((pending) => pending.done));
    const [failed] = own();
    if (failed) throw new Error(`“${failed.file.name}” is not attached yet. Try it again, or remove it.`);
    dismiss();
  };
  return { pending: own(), refused: refused.draftKey === draft.key ? refused.reasons : [], add, remove, settled, dismiss };
}

interface ChipsProps {
  conversation: Conversation;
  draft: MessageDraft;
  uploads: ReturnType<typeof useUploads>;
}

export function FileChips({ conversation, draft, uploads }: ChipsProps) {
  const { pending, refused } = uploads;
  const earlier = [...new Set(conversation.turns.flatMap((turn) => turn.message.files?.map((file) => file.name) ?? []))];
  const retry = (failed: Pending) => {
    uploads.remove(failed);
    uploads.add([failed.file]);
  };
  const reasons = refused.length > 3 ? [...refused.slice(0, 2), `${refused.length - 2} more are not attached.`] : refused;
  return (
    <div class="chips">
      <Problem error={reasons.join('\n')} />
      {earlier.length > 0 && <Chip icon="attach" text={earlier.join(', ')} detail="sent earlier" />}
      {draft.files.map(({ id, name, bytes }) => (
        <Chip key={id} icon="attach" text={name} detail={fileSize(bytes)} removal={`Remove ${name}`} onRemove={() => draft.setFiles((files) => files.filter((file) => file.id !== id))} />
      ))}
      {pending.map((one, i) => (
        <div key={i}>
          <Chip icon={one.error ? 'alert' : 'busy'} text={one.file.name} removal={`Remove ${one.file.name}`} onRemove={() => uploads.remove(one)} />
          <Problem error={one.error} retry={() => retry(one)} />
        </div>
      ))}
    </div>
  );
}

export function Attach({ onChoose }: { onChoose: (files: File[]) => void }) {
  const input = useRef<HTMLInputElement>(null);
  return (
    <>
      <input ref={input} type="file" multiple hidden onChange={(event) => onChoose(takeFiles(event.currentTarget))} />
      <Button kind="quiet" small icon="attach" label="Attach files" onClick={() => input.current?.click()} />
    </>
  );
}

/** The tabs and files that came with a message, in the thread. */
export function Attached({ message: { tabs = [], files = [] } }: { message: Api['Event'] }) {
  const all = [...tabs.map((tab) => ['browser', tab.title || tab.url] as const), ...files.map((file) => ['attach', file.name] as const)];
  return (
    <>
      {all.map(([icon, name], i) => (
        <small key={i} class="about">
          <Icon name={icon} />
          <span class="clip">{name}</span>
        </small>
      ))}
    </>
  );
}
