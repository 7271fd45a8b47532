import { useEffect, useRef, useState } from 'preact/hooks';
import { at, socket } from '../api/client';
import type { Api } from '../api/types';

/** Shows a browser's frames on a canvas, and sends it a person's input. */
export function useLive(name: string) {
  const canvas = useRef<HTMLCanvasElement>(null);
  const link = useRef<WebSocket | undefined>(undefined);
  const [scene, setScene] = useState<Api['BrowserScene']>();
  const [painted, setPainted] = useState(false);
  const [error, setError] = useState<string>();
  useEffect(() => {
    let wanted = true;
    let retry: number | undefined;
    // A frame that comes while one is being decoded replaces any that is waiting.
    let waiting: Blob | undefined;
    let painting = false;
    const paint = async () => {
      painting = true;
      while (waiting && wanted) {
        const frame = waiting;
        waiting = undefined;
        const picture = await createImageBitmap(frame).catch(() => undefined);
        if (!picture || !canvas.current) continue;
        Object.assign(canvas.current, { width: picture.width, height: picture.height });
        canvas.current.getContext('2d')?.drawImage(picture, 0, 0);
        picture.close();
        setPainted(true);
      }
      painting = false;
    };
    const open = () => {
      link.current = socket(at`/v1/browsers/${name}/live`, 'errand.live.v1');
      link.current.onmessage = ({ data }: MessageEvent<Blob | string>) => {
        if (typeof data !== 'string') {
          waiting = data;
          if (!painting) void paint();
          return;
        }
        const told = JSON.parse(data) as Api['BrowserScene'] | { error: string };
        setError('error' in told ? told.error : undefined);
        if (!('error' in told)) setScene(told);
      };
      link.current.onclose = () => {
        if (!wanted) return;
        setScene(undefined);
        retry = setTimeout(open, 1000);
      };
    };
    open();
    return () => {
      wanted = false;
      clearTimeout(retry);
      link.current?.close();
    };
  }, [name]);
  const send = (gesture: { kind: string } & Record<string, unknown>) => {
    if (link.current?.readyState === WebSocket.OPEN) link.current.send(JSON.stringify(gesture));
  };
  return { canvas, scene, painted, error, send };
}

export type Live = ReturnType<typeof useLive>;
