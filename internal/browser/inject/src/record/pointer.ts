// Clicks and drags. A press is reported at once, since many widgets act on it and are gone by the time of the click.
import { CODE_EDITORS } from '../act/fields';
import * as fields from './fields';
import { afterLook, follow, isUpToDate, report } from './looks';
import { elementsOf, listen, send } from './signals';

/** How far the pointer must go for a press to be a drag. */
const DRAG_PX = 10;

interface Press {
  target: Element;
  box: DOMRect;
  x: number;
  y: number;
  /** The engine has yet to see the target. */
  late: boolean;
  selection: string;
}

let press: Press | undefined;
/** Set while the browser may add a click of its own, as on the control of a label or on the button of a form. */
let echoes = false;

/** Has the clicks ignored that the browser derives from the present event. */
export function ignoreEchoes(): void {
  echoes = true;
  setTimeout(() => (echoes = false));
}

export function expectClicks(): void {
  echoes = false;
}

/** A click on a label is meant for its control. */
function aimedAt(path: Element[]): Element[] {
  const inner = path.find((element) => element.matches('label, a[href], button, input'));
  return inner instanceof HTMLLabelElement && inner.control ? [inner.control, ...path] : path;
}

/** The state that a click gives a checkbox or a radio button. During its own click, one has that state already. */
function ticks(path: Element[], clicking = false): boolean | undefined {
  const [box] = aimedAt(path);
  if (!(box instanceof HTMLInputElement) || !['checkbox', 'radio'].includes(box.type)) return undefined;
  return box.type === 'radio' || box.checked === (clicking && box === path[0]);
}

function isOnScrollbar(event: MouseEvent, target: Element): boolean {
  if (target === document.documentElement) return event.clientX >= target.clientWidth || event.clientY >= target.clientHeight;
  const scrolls = target.scrollHeight > target.clientHeight || target.scrollWidth > target.clientWidth;
  return scrolls && target.clientWidth > 0 && (event.offsetX > target.clientWidth || event.offsetY > target.clientHeight);
}

function down(event: PointerEvent): void {
  const path = elementsOf(event);
  const [target] = path;
  [press, echoes] = [undefined, false];
  if (!target || event.button > 2) return; // the others go back and forward
  fields.beforePress(path);
  // What these hold is recorded, and not how it was set.
  const setsValue = path.some((element) => element.matches(`select, input[type=range], input[type=color], ${CODE_EDITORS}`));
  if (setsValue || isOnScrollbar(event, target)) return;
  const modified = event.ctrlKey || event.metaKey || event.shiftKey || event.altKey;
  const late = report({ kind: 'down', button: event.button, modified, ticks: ticks(path) }, aimedAt(path));
  press = { target, box: target.getBoundingClientRect(), x: event.pageX, y: event.pageY, late, selection: String(getSelection()) };
}

/** Ends a press that has moved. The place is measured from the corner of what was pressed, as that was then. */
function release(event: MouseEvent): void {
  if (!press || Math.hypot(event.pageX - press.x, event.pageY - press.y) < DRAG_PX) return;
  const { target, box, selection } = press;
  const selected = String(getSelection());
  const selects = event.type !== 'drop' && ((selected.trim() !== '' && selected !== selection) || target.matches(':read-write'));
  const [x, y] = [event.clientX - box.x, event.clientY - box.y];
  const slipped = x >= 0 && y >= 0 && x <= box.width && y <= box.height && target.getBoundingClientRect().x === box.x && target.getBoundingClientRect().y === box.y;
  if (selects) send({ kind: 'select' });
  else if (!slipped) send({ kind: 'drag', x, y });
  press = undefined;
  follow();
}

/** Keeps a click from the page until the engine has seen its target. Only input that is faster than a hand gets this far. */
function hold(event: MouseEvent): void {
  const path = elementsOf(event);
  const copy = new PointerEvent('click', event);
  event.preventDefault();
  event.stopImmediatePropagation();
  afterLook(() => {
    follow();
    path.find((element) => element.isConnected)?.dispatchEvent(copy);
  });
}

function click(event: MouseEvent): void {
  const path = elementsOf(event);
  if (echoes || path.some((element) => element instanceof HTMLSelectElement)) return;
  // One with no press comes from a key or a screen reader.
  if (event.detail === 0) fields.flush();
  const late = event.detail === 0 ? report({ kind: 'down', ticks: ticks(path, true) }, aimedAt(path)) : press?.late && event.detail === 1;
  press = undefined;
  if (path.some((element) => element instanceof HTMLLabelElement)) ignoreEchoes();
  if (late && !isUpToDate()) hold(event);
  else follow();
}

export function install(): void {
  listen('pointerdown', down);
  listen<PointerEvent>('pointerup', (event) => {
    release(event);
    fields.afterRelease();
  });
  listen('drop', release);
  // A drag that nothing took, or a finger that scrolls.
  listen('dragend', () => press && send({ kind: 'select' }));
  listen<PointerEvent>('pointercancel', (event) => press && event.pointerType !== 'mouse' && send({ kind: 'select' }));
  listen('click', click);
  listen('dblclick', (event) => elementsOf(event)[0]?.closest(CODE_EDITORS) || send({ kind: 'double' }));
}
