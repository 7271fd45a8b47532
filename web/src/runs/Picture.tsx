import { useEffect, useRef, useState } from 'preact/hooks';
import { request } from '../api/client';
import { Dialog } from '../ui/dialogs';

/** A picture from the API, which wants the token, or from Base64. It loads once it is in view. */
export function Picture({ path, base64, label }: { path?: string; base64?: string; label: string }) {
  const [url, setUrl] = useState<string>();
  const [large, setLarge] = useState(false);
  const frame = useRef<HTMLButtonElement>(null);
  useEffect(() => {
    let made = '';
    const load = async () => {
      const blob = path ? await (await request('GET', path)).blob() : new Blob([Uint8Array.from(atob(base64 ?? ''), (char) => char.charCodeAt(0))]);
      setUrl((made = URL.createObjectURL(blob)));
    };
    const watcher = new IntersectionObserver((entries) => {
      if (!entries.some((entry) => entry.isIntersecting)) return;
      watcher.disconnect();
      load().catch(() => setUrl(''));
    });
    if (frame.current) watcher.observe(frame.current);
    return () => {
      watcher.disconnect();
      URL.revokeObjectURL(made);
    };
  }, [path, base64]);
  return (
    <>
      <button ref={frame} type="button" class="picture" aria-label={`Enlarge: ${label}`} disabled={!url} onClick={() => setLarge(true)}>
        {url ? <img src={url} alt="" /> : url === '' && <small>Not available</small>}
      </button>
      {large && (
        <Dialog wide title={label} onClose={() => setLarge(false)}>
          <img class="large" src={url} alt={label} />
        </Dialog>
      )}
    </>
  );
}
