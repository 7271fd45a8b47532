// Keeps the engine's looks at the page in step with the person. An element is described as it was before they used it,
// and by then it may be gone. So each look numbers the elements, and input is reported by those numbers.
import { elementsOf, lifetime, listen, send, type Signal, token, withAncestors } from './signals';

/** A change is told once the page has been quiet for a moment, or has been restless for a while. */
const QUIET_MS = 80;
const RESTLESS_MS = 400;
/** How long a click waits for a look at most. */
const HOLD_MS = 2000;

const numbers = new WeakMap<Element, number>();
let count = 0;
/** The numbered elements that the engine may not have heard of yet. */
let unconfirmed: Element[] = [];

/** What the latest look saw, and how much input had come by then. */
let last = { serial: 0, shown: new WeakSet<Element>(), size: 0, inputs: 0 };
let next = last;
let inputs = 0;
let pointed: Element | undefined;
let wheeled = false;
let held: (() => void) | undefined;
let holdTimer: number | undefined;

const observer = new MutationObserver(() => stir(true));
const OBSERVED = { subtree: true, childList: true, attributes: true, characterData: true };

function* shownIn(root: Document | ShadowRoot): Generator<Element> {
  observer.observe(root, OBSERVED);
  for (const element of root.querySelectorAll('*')) {
    // A styled checkbox is a hidden input with a label.
    if (element instanceof HTMLInputElement || element.checkVisibility({ visibilityProperty: true })) yield element;
    if (element.shadowRoot) yield* shownIn(element.shadowRoot);
  }
}

let timer: number | undefined;
let restlessSince = 0;
let changed = false;

/** Asks for a look. Unless the page is known to have changed, it asks only if more or less of it shows, as under the pointer. */
function stir(known: boolean): void {
  changed ||= known;
  if (timer === undefined) restlessSince = performance.now();
  else if (performance.now() - restlessSince > RESTLESS_MS) return;
  clearTimeout(timer);
  timer = setTimeout(() => {
    const shown = changed ? [] : [...shownIn(document)];
    if (changed || shown.length !== last.size || shown.some((element) => !last.shown.has(element))) send({ kind: 'stir' });
    [timer, changed] = [undefined, false];
  }, QUIET_MS);
}

function numberOf(element: Element): number {
  if (!numbers.has(element)) {
    numbers.set(element, count++);
    unconfirmed.push(element);
  }
  return numbers.get(element) ?? -1;
}

/** Comes right before a look. It gives a header, and then the elements that are new. */
export function begin(): (string | Element)[] {
  const shown = [...shownIn(document)];
  shown.forEach(numberOf);
  const under = pointed?.isConnected ? withAncestors(pointed).map(numberOf) : [];
  const header = { document: token, first: count - unconfirmed.length, pointed: under, inputs };
  next = { serial: 0, shown: new WeakSet(shown), size: shown.length, inputs };
  return [JSON.stringify(header), ...unconfirmed];
}

/** Says whether the wheel has turned since it was last asked. That is after each look, which may already show what the wheel loaded. */
export function takeWheeled(): boolean {
  const turned = wheeled;
  wheeled = false;
  return turned;
}

/** Comes when the engine has its look, and knows the elements below a number. */
export function end(serial: number, known: number): void {
  last = { ...next, serial };
  unconfirmed = unconfirmed.slice(Math.max(0, unconfirmed.length - (count - known)));
  if (isUpToDate()) releaseHeld();
}

/** Runs what waits for a look. Further input does so too, since it must not overtake a click. */
function releaseHeld(): void {
  const run = held;
  held = undefined;
  clearTimeout(holdTimer);
  run?.();
}

/** Reports input to the first of some elements. It says whether the input is ahead of the looks. */
export function report(signal: Signal, path: Element[] = []): boolean {
  const late = path[0] !== undefined && (last.inputs < inputs || !last.shown.has(path[0]));
  inputs++;
  send({ ...signal, path: path.map(numberOf), look: last.serial, input: inputs, late });
  stir(true);
  return late;
}

export const isUpToDate = (): boolean => last.inputs === inputs;

/** Runs something once a look has caught up with the input. */
export function afterLook(run: () => void): void {
  releaseHeld();
  held = run;
  holdTimer = setTimeout(releaseHeld, HOLD_MS);
}

/** Takes note of input that belongs to what has been reported, such as the click that ends a press. */
export function follow(): void {
  inputs++;
  stir(true);
}

export function install(): void {
  observer.observe(document, OBSERVED);
  lifetime.signal.addEventListener('abort', () => observer.disconnect());
  listen('pointerover', (event) => {
    [pointed] = elementsOf(event);
    stir(false);
  });
  for (const type of ['pointerdown', 'keydown', 'beforeinput']) listen(type, releaseHeld);
  listen('wheel', () => (wheeled = true));
  for (const type of ['scroll', 'pageshow']) listen(type, () => stir(true));
  for (const type of ['transitionend', 'animationend']) listen(type, () => stir(false));
  stir(true);
}
