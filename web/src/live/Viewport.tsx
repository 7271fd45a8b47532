import { useRef } from 'preact/hooks';
import { Spinner } from '../ui/states';
import type { Live } from './useLive';

const buttons = ['left', 'middle', 'right'];

const modifiersOf = (event: MouseEvent | KeyboardEvent) => +event.altKey + 2 * +event.ctrlKey + 4 * +event.metaKey + 8 * +event.shiftKey;

/** The picture. An unseen field over it takes the keys, so that pasting, dead keys and a phone's keyboard work. */
export function Viewport({ live: { canvas, scene, painted, send }, onLeave }: { live: Live; onLeave: () => void }) {
  const keys = useRef<HTMLTextAreaElement>(null);
  const touch = useRef({ x: 0, y: 0 });
  const driving = scene?.control === 'person';
  const place = (event: MouseEvent) => {
    const box = (event.currentTarget as HTMLElement).getBoundingClientRect();
    return { x: (event.clientX - box.left) / box.width, y: (event.clientY - box.top) / box.height, modifiers: modifiersOf(event) };
  };
  const mouse = (kind: string) => (event: MouseEvent) => {
    if (!driving) return;
    event.preventDefault();
    if (kind === 'down') keys.current?.focus();
    const button = kind === 'move' ? (event.buttons & 1 ? 'left' : '') : buttons[event.button];
    send({ kind, ...place(event), button, buttons: event.buttons, clicks: event.detail });
  };
  const key = (kind: string) => (event: KeyboardEvent) => {
    const command = event.ctrlKey || event.metaKey;
    if (event.key === 'Escape' && event.shiftKey) return onLeave();
    // These arrive as text.
    if (event.isComposing || (command && event.key.toLowerCase() === 'v') || !/^([ -~]|Enter|Tab|Backspace|Delete|Escape|Home|End|Page.*|Arrow.*)$/.test(event.key)) return;
    if (event.key.length === 1 && event.altKey) return;
    event.preventDefault();
    send({ kind, key: event.key === ' ' ? 'Space' : event.key, modifiers: modifiersOf(event) });
  };
  const flush = () => {
    if (!keys.current?.value) return;
    send({ kind: 'text', text: keys.current.value });
    keys.current.value = '';
  };
  const blank = scene?.tabs.length === 0;
  return (
    <div class={driving ? 'viewport driving' : 'viewport'}>
      <canvas
        ref={canvas}
        width={1280}
        height={720}
        role="img"
        aria-label="The page, live"
        data-painted={painted}
        onPointerDown={(event) => {
          touch.current = { x: event.clientX, y: event.clientY };
          if (driving) event.currentTarget.setPointerCapture(event.pointerId);
        }}
        onPointerMove={(event) => {
          if (!driving || event.pointerType !== 'touch') return;
          const scale = event.currentTarget.width / event.currentTarget.clientWidth;
          send({ kind: 'wheel', ...place(event), delta_x: (touch.current.x - event.clientX) * scale, delta_y: (touch.current.y - event.clientY) * scale });
          touch.current = { x: event.clientX, y: event.clientY };
        }}
        onMouseDown={mouse('down')}
        onMouseUp={mouse('up')}
        onMouseMove={mouse('move')}
        onContextMenu={(event) => driving && event.preventDefault()}
        onWheel={(event) => {
          if (!driving) return;
          event.preventDefault();
          const unit = event.deltaMode ? 40 : 1;
          send({ kind: 'wheel', ...place(event), delta_x: event.deltaX * unit, delta_y: event.deltaY * unit });
        }}
      />
      {driving && (
        <textarea
          ref={keys}
          class="unseen"
          aria-label="Keys for the page. Shift and Escape leaves."
          autocapitalize="off"
          autocomplete="off"
          spellcheck={false}
          onKeyDown={key('keydown')}
          onKeyUp={key('keyup')}
          onInput={(event) => event.isComposing || flush()}
          onCompositionEnd={flush}
        />
      )}
      {(!scene || !painted || blank) && (
        <p class="veil" role="status">
          {!blank && <Spinner />}
          {blank ? 'No page is open.' : 'Connecting…'}
        </p>
      )}
    </div>
  );
}
