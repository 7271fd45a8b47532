// Checks at dispatch that the mouse events of a click go to its target, and swallows them if not.
import { runsScripts } from '../scripting';
import { belongsTo, reaches } from './aim';

/** unseen: no event came. missed: swallowed before anything happened. slipped: pressed, then gone from under the pointer. */
type Verdict = 'unseen' | 'hovered' | 'hit' | 'missed' | 'slipped';

const EVENTS = ['pointermove', 'pointerdown', 'mousedown', 'pointerup', 'mouseup', 'click', 'auxclick', 'dblclick', 'contextmenu'];
/** A guard that was never collected must not get in a person's way. */
const LIFETIME_MS = 15000;

let target: Element | undefined;
let state: Verdict = 'unseen';
let expires = 0;
/** The target, if it left between press and release, and whether it was expanded before the press. */
let slipped: Element | undefined;
let wasExpanded: string | null = null;

function hasSlipped(element: Element, { clientX: x, clientY: y }: MouseEvent): boolean {
  const box = element.getBoundingClientRect();
  const elsewhere = box.width > 0 && (x < box.left - 1 || x > box.right + 1 || y < box.top - 1 || y > box.bottom + 1);
  return elsewhere && element.matches('a[href], button, input, [role=button]') && !reaches(element, { x, y });
}

/** The event's own path decides: what redraws itself under the mouse can be back in place by the time of a second test. */
function goesTo(element: Element, event: MouseEvent): boolean {
  const path = event.composedPath();
  if (path.includes(element) || (path[0] instanceof Element && belongsTo(path[0], element))) return true;
  // The path leaves out what is inside a closed shadow root.
  return element.getRootNode() instanceof ShadowRoot && reaches(element, { x: event.clientX, y: event.clientY });
}

function check(event: Event): void {
  if (!target || !event.isTrusted || !(event instanceof MouseEvent) || performance.now() > expires) return;
  const element = target;
  const onTarget = (): boolean => goesTo(element, event);
  const waiting = state === 'unseen' || state === 'hovered';
  if (event.type === 'pointermove') {
    if (waiting) state = onTarget() ? 'hovered' : 'unseen';
    return;
  }
  if (waiting) state = onTarget() ? 'hit' : 'missed';
  else if (state === 'hit' && event.type === 'pointerup') {
    if (hasSlipped(element, event)) [state, slipped] = ['slipped', element];
    else target = undefined;
  }
  if (state === 'missed' || (state === 'slipped' && event.type === 'click')) {
    event.preventDefault();
    event.stopImmediatePropagation();
  }
}

export function listen(): void {
  for (const type of EVENTS) window.addEventListener(type, check, true);
}

export function arm(element: Element): void {
  [slipped, wasExpanded] = [undefined, element.ariaExpanded];
  listen(); // again, since document.open() drops listeners
  [target, state, expires] = [element, runsScripts() ? 'unseen' : 'hit', performance.now() + LIFETIME_MS];
}

export const peek = (): Verdict => state;

export function disarm(): Verdict {
  target = undefined;
  // A menu that opens on the press may well shift its button, and has no need of the release.
  return slipped && slipped.ariaExpanded !== wasExpanded ? 'hit' : state;
}
