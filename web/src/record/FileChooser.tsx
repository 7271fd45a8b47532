import { useRef } from 'preact/hooks';
import { api, at } from '../api/client';
import { Button } from '../ui/Button';
import { base64Of, takeFiles } from '../ui/files';
import { useAction } from '../ui/hooks';
import { Problem } from '../ui/states';

const maxBytes = 45 << 20;

const encode = async (file: File) => ({ name: file.name, data: await base64Of(file) });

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
        <input ref={input} type="file" multiple hidden onChange={(event) => give(takeFiles(event.currentTarget))} />
        <Button small busy={sending.busy} onClick={() => input.current?.click()}>Choose</Button>
        <Button small onClick={() => give([])}>Cancel</Button>
      </div>
      <Problem error={sending.error} />
    </>
  );
}
