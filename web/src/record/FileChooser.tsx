import { useRef } from 'preact/hooks';
import { api, at } from '../api/client';
import { Button } from '../ui/controls';
import { useAction } from '../ui/hooks';
import { Problem } from '../ui/states';

const maxBytes = 45 << 20;

async function encode(file: File) {
  const reader = new FileReader();
  reader.readAsDataURL(file.slice());
  await new Promise((read) => (reader.onloadend = read));
  if (reader.error) throw new Error(`${file.name} can’t be read.`);
  return { name: file.name, data: String(reader.result).split(',')[1] ?? '' };
}

/** Stands in for the file chooser of a browser that is only seen in the live view. */
export function FileChooser({ id, onDone }: { id: string; onDone: () => void }) {
  const input = useRef<HTMLInputElement>(null);
  const sending = useAction();
  const give = (files: File[]) =>
    sending.run(async () => {
      if (files.reduce((sum, file) => sum + file.size, 0) > maxBytes) throw new Error('That is over 45 MB. Record with a smaller file: a replay can be given any other.');
      await api.post(at`/v1/recordings/${id}/files`, await Promise.all(files.map(encode)));
      onDone();
    });
  return (
    <>
      <div class="note info row" role="alert">
        <span>The page asks for a file.</span>
        <input ref={input} type="file" multiple hidden onChange={(event) => give([...(event.currentTarget.files ?? [])])} />
        <Button small busy={sending.busy} onClick={() => input.current?.click()}>Choose</Button>
        <Button small onClick={() => give([])}>Cancel</Button>
      </div>
      <Problem error={sending.error} />
    </>
  );
}
