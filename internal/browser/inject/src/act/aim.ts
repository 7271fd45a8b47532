// Finds a point at which the mouse reaches an element.
import { timeLeft } from '../animations';
import { runsScripts } from '../scripting';

export interface Point {
  x: number;
  y: number;
}

export interface AimOptions {
  /** Scroll the element to this place first. */
  align?: ScrollLogicalPosition;
  /** Scripts moved something a moment ago, so the box must be watched. */
  moving?: boolean;
  /** Whatever lies on top will do, as when dropping. */
  force?: boolean;
  /** The controls inside, in fractions of the element's box. Those that are the same do the element's job. */
  parts?: { box: [number, number, number, number]; same: boolean }[];
}

export type Aim = (Point & { problem?: undefined }) | { problem: 'gone' | 'hidden' | 'outside' | 'covered' | 'moving' };

const CONTROLS = 'a[href], button, input, select, textarea, summary, [role=button], [role=link], [role=checkbox], [role=switch], [onclick]';
const PATIENCE_MS = 3000;
const FACE_LEVELS = 4;
const MAX_FACE_HEIGHT = 60;
const POINTER_OFF_MS = 400;
const SPOTS = [0.5, 0.25, 0.75, 0.08, 0.92];

/** What lay on top at the last failed aim. */
export let cover: Element | null = null;

export const nextFrame = (): Promise<unknown> => new Promise((resolve) => (runsScripts() ? (requestAnimationFrame(resolve), setTimeout(resolve, 60)) : resolve(0)));

const rootOf = (node: Node): Document | ShadowRoot => node.getRootNode() as Document | ShadowRoot;

export function parentOf(element: Element): Element | null {
  return element.assignedSlot ?? element.parentElement ?? (rootOf(element) as ShadowRoot).host ?? null;
}

function ancestors(element: Element): Element[] {
  const all: Element[] = [];
  for (let at: Element | null = element; at; at = parentOf(at)) all.push(at);
  return all;
}

const labelsOf = (element: Element): Element[] => [...((element as HTMLInputElement).labels ?? [])];

/** A combobox's input often lies under the box that draws its value, and that takes the clicks for it. */
function isFaceOf(hit: Element, element: Element): boolean {
  if (!(element instanceof HTMLInputElement) || element.role !== 'combobox') return false;
  const around = ancestors(hit);
  const frame = ancestors(element).slice(1, FACE_LEVELS + 1).find((at) => around.includes(at));
  if (!frame || frame.clientHeight > Math.max(3 * element.offsetHeight, MAX_FACE_HEIGHT)) return false;
  return !around.slice(0, around.indexOf(frame)).some((at) => at.matches(`${CONTROLS}, [role=option], [role=img], svg`));
}

/** Whether an event at hit counts as one on the element. */
export function belongsTo(hit: Element, element: Element): boolean {
  if (element.contains(hit) || isFaceOf(hit, element)) return true;
  const slotted = [...element.querySelectorAll('slot')].flatMap((slot) => slot.assignedNodes({ flatten: true }));
  if (slotted.some((node) => node.contains(hit) || (node instanceof Text && node.parentNode === hit))) return true;
  const control = hit.closest('a[href], button, input, select, textarea');
  return labelsOf(element).some((label) => label.contains(hit) && !(control && label.contains(control)));
}

/** Whether the mouse reaches the element at this point. If not, what it reaches instead is the cover. */
export function reaches(element: Element, { x, y }: Point): boolean {
  const hit = rootOf(element).elementFromPoint(x, y);
  if (hit && belongsTo(hit, element)) return true;
  if (hit && !ancestors(element).includes(hit)) cover ??= hit;
  return false;
}

const hasArea = (box: DOMRect): boolean => box.width > 0 && box.height > 0;

/** The element's own boxes; for a wrapper with none, those of its content; and those of its labels. */
function boxesOf(element: Element): DOMRect[] {
  let boxes = [...element.getClientRects()].filter(hasArea);
  if (!boxes.length) {
    const range = document.createRange();
    range.selectNodeContents(element);
    const inner = [...element.querySelectorAll('*'), ...(element.shadowRoot?.children ?? [])].slice(0, 50);
    boxes = [...range.getClientRects(), ...inner.flatMap((child) => [...child.getClientRects()])].filter(hasArea);
  }
  return [...boxes.slice(0, 20), ...labelsOf(element).flatMap((label) => [...label.getClientRects()].filter(hasArea))];
}

function* pointsOf(boxes: DOMRect[]): Generator<Point> {
  for (const box of boxes) {
    const [left, top] = [Math.max(0, box.left), Math.max(0, box.top)];
    const [width, height] = [Math.min(innerWidth, box.right) - left, Math.min(innerHeight, box.bottom) - top];
    if (width < 1 || height < 1) continue;
    // Mouse events carry whole pixels.
    for (const down of SPOTS) for (const across of SPOTS) yield { x: Math.floor(left + width * across), y: Math.floor(top + height * down) };
  }
}

const isIn = (boxes: DOMRect[], { x, y }: Point): boolean => boxes.some((box) => x + 1 > box.left && x < box.right && y + 1 > box.top && y < box.bottom);

/** Whether a point of a combobox's face is on something narrow, such as the tag of a choice, which a click may remove. */
function isOnTag(element: Element, { x, y }: Point): boolean {
  const hit = rootOf(element).elementFromPoint(x, y);
  return hit !== null && hit !== element && isFaceOf(hit, element) && 2 * hit.getBoundingClientRect().width < element.getBoundingClientRect().width;
}

const ignoresPointer = (element: Element): boolean => [element, parentOf(element)].every((at) => at && getComputedStyle(at).pointerEvents === 'none');

const isAnimated = (element: Element): boolean => ancestors(element).some((at) => at.getAnimations().some(timeLeft));

async function comesToRest(element: Element): Promise<boolean> {
  const place = (): string => JSON.stringify(element.getBoundingClientRect());
  const deadline = performance.now() + PATIENCE_MS;
  let [last, since, needed] = [place(), performance.now(), 25];
  for (let frames = 0; performance.now() < deadline; frames++) {
    await nextFrame();
    // What has moved once may be moved in steps by a timer, so it must then rest for longer.
    if (place() !== last) [last, since, needed] = [place(), performance.now(), 110];
    else if (frames && performance.now() - since >= needed && !isAnimated(element)) return true;
  }
  return performance.now() - since >= needed;
}

export async function aim(element: Element, { align, moving, force, parts = [] }: AimOptions): Promise<Aim> {
  cover = null;
  if (align) {
    const offscreen = element.getBoundingClientRect().right + scrollX <= 0 || !element.getClientRects().length;
    const shown = (offscreen && (labelsOf(element)[0] ?? element.firstElementChild)) || element;
    shown.scrollIntoView({ block: align, inline: align === 'center' ? 'nearest' : align, behavior: 'instant' });
  }
  if ((align || moving || isAnimated(element)) && !(await comesToRest(element))) return { problem: 'moving' };
  // Long lists turn the mouse off for a moment after they scroll.
  for (const deadline = performance.now() + POINTER_OFF_MS; align && ignoresPointer(element) && performance.now() < deadline; ) await nextFrame();
  if (!element.isConnected) return { problem: 'gone' };
  if (!boxesOf(element).length) return { problem: 'hidden' };

  const whole = element.getBoundingClientRect();
  const partBoxes = (wanted: boolean): DOMRect[] =>
    parts.filter(({ same }) => same === wanted).map(({ box: [x, y, w, h] }) => new DOMRect(whole.x + x * whole.width, whole.y + y * whole.height, w * whole.width, h * whole.height));
  const [own, others] = [partBoxes(true), partBoxes(false)];
  let onInnerControl: Point | undefined;
  for (const point of pointsOf([...own, ...boxesOf(element)])) {
    if (force && (align || rootOf(element).elementsFromPoint(point.x, point.y).includes(element))) return point;
    if (!reaches(element, point)) continue;
    // A click on a row must not land on the row's Delete button.
    const control = rootOf(element).elementFromPoint(point.x, point.y)?.closest(CONTROLS);
    const onControl = control && control !== element && element.contains(control);
    if (!isIn(others, point) && !isOnTag(element, point) && (!onControl || isIn(own, point))) return point;
    onInnerControl ??= point;
  }
  return onInnerControl ?? { problem: cover ? 'covered' : 'outside' };
}

/** Checks a point that a frame inside this owner has chosen. */
export function showsThrough(owner: Element, point: Point): string {
  cover = null;
  return reaches(owner, point) ? '' : cover ? 'covered' : 'outside';
}
