// The browser's own sheets, for files and passkeys, lie outside the page, where the engine can neither see nor answer them.
// During an action, file pickers become a file input and a download, which it can. Between actions they are left to a person.
import { intercept, isActive } from './causes';

const aborted = (): DOMException => new DOMException('The user aborted a request.', 'AbortError');
const granted = (): Promise<string> => Promise.resolve('granted');

function download(file: File): void {
  Object.assign(document.createElement('a'), { href: URL.createObjectURL(file), download: file.name }).click();
}

/** A stream that, like a file's, can be written to at any place. Closing it hands over the content. */
function writable(start: Blob, save: (content: Blob) => void): WritableStream {
  let [content, position] = [start, 0];
  const resized = (size: number): Blob => new Blob([content.slice(0, size), new Uint8Array(Math.max(0, size - content.size))]);
  const write = (chunk: FileSystemWriteChunkType): void => {
    const command: WriteParams = typeof chunk === 'object' && !(chunk instanceof Blob) && 'type' in chunk ? chunk : { type: 'write', data: chunk };
    position = command.position ?? position;
    if (command.type === 'truncate') {
      content = resized(command.size ?? 0);
      position = Math.min(position, content.size);
    } else if (command.type === 'write') {
      const data = new Blob([command.data ?? '']);
      content = new Blob([resized(position), data, content.slice(position + data.size)]);
      position += data.size;
    }
  };
  const stream = new WritableStream<FileSystemWriteChunkType>({ write, close: () => save(content) });
  const send = (chunk: FileSystemWriteChunkType): Promise<void> => Promise.resolve(write(chunk));
  return Object.assign(stream, {
    write: send,
    seek: (to: number) => send({ type: 'seek', position: to }),
    truncate: (size: number) => send({ type: 'truncate', size }),
  });
}

/** What is written through this handle arrives as a download, so no file on the disk is ever changed. */
function handleOf(file: File): FileSystemFileHandle {
  const save = (content: Blob): void => download((file = new File([content], file.name)));
  const members = {
    kind: 'file',
    name: file.name,
    getFile: () => Promise.resolve(file),
    createWritable: (options?: FileSystemCreateWritableOptions) => Promise.resolve(writable(options?.keepExistingData ? file : new Blob(), save)),
    isSameEntry: (other: unknown) => Promise.resolve(other === members),
    queryPermission: granted,
    requestPermission: granted,
  };
  return Object.setPrototypeOf(members, FileSystemFileHandle.prototype) as FileSystemFileHandle;
}

/** Kept, since an input that is in no document would be collected while its chooser is open. */
let chooser: HTMLInputElement | undefined;

function pickFiles(multiple: boolean): Promise<FileSystemFileHandle[]> {
  return new Promise((resolve, reject) => {
    chooser = Object.assign(document.createElement('input'), { type: 'file', multiple });
    chooser.onchange = ({ target }) => resolve([...((target as HTMLInputElement).files ?? [])].map(handleOf));
    chooser.oncancel = () => reject(aborted());
    chooser.click();
  });
}

let passkey: AbortController | undefined;

/** Whether a sheet is asking for a passkey. It takes all input until it is answered. */
export const asksForPasskey = (): boolean => passkey !== undefined;

/** Cancels the sheet, with the error that a page gets when a person does so. */
export const cancelPasskey = (): void => passkey?.abort(new DOMException('The operation either timed out or was not allowed.', 'NotAllowedError'));

export function install(): void {
  if ('showOpenFilePicker' in window && 'showSaveFilePicker' in window) {
    const options = (args: unknown[]): { multiple?: boolean; suggestedName?: string } => args[0] ?? {};
    intercept(window, 'showOpenFilePicker', (call, args) => (isActive() ? pickFiles(Boolean(options(args).multiple)) : call(...args)));
    intercept(window, 'showSaveFilePicker', (call, args) => (isActive() ? Promise.resolve(handleOf(new File([], options(args).suggestedName ?? 'download'))) : call(...args)));
  }
  if (!('CredentialsContainer' in window)) return;
  for (const method of ['get', 'create'] as const) {
    intercept(CredentialsContainer.prototype, method, (call, args) => {
      const options = args[0] as CredentialRequestOptions | undefined;
      // A conditional request opens no sheet: it waits among a field's suggestions.
      if (!options?.publicKey || options.mediation === 'conditional') return call(...args);
      const own = (passkey = new AbortController());
      const signal = AbortSignal.any([own.signal, ...(options.signal ? [options.signal] : [])]);
      return (call({ ...options, signal }) as Promise<unknown>).finally(() => {
        if (passkey === own) passkey = undefined;
      });
    });
  }
}
