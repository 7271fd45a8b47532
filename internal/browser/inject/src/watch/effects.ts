// Counts what happens to a document: mutations, scrolls, and the fate of forms.
import { intercept, isForeign, native } from './causes';

export interface Effects {
  /** Mutations since the action began, by its own work and by the page's older timers. */
  own: number;
  foreign: number;
  /** Those of its own that may have written text, unlike the class or the empty ripple of a pressed button. */
  written: number;
  scrolls: number;
  /** Whether a submit button was pressed, and whether a submit event followed. */
  tried: boolean;
  submitted: boolean;
  invalid: Element[];
}

const none = (): Effects => ({ own: 0, foreign: 0, written: 0, scrolls: 0, tried: false, submitted: false, invalid: [] });

export let effects = none();
/** Whether anything has altered since the page was last observed. */
export let dirty = true;
export let restyledAt = -Infinity;

const shadows = new Set<WeakRef<ShadowRoot>>();
const shadowOf = new WeakMap<Element, ShadowRoot>();
const skipped = new Set<Element>();
const watched = new WeakSet<Node>();

const hasContent = (node: Node): boolean => node instanceof Text || node.hasChildNodes();
const writes = (record: MutationRecord): boolean => record.type === 'characterData' || [...record.addedNodes].some(hasContent) || [...record.removedNodes].some(hasContent);

const SVG_GEOMETRY = new Set(['transform', 'd', 'points', 'x', 'y', 'cx', 'cy']);
const mayMove = ({ attributeName: name }: MutationRecord): boolean => name === 'style' || SVG_GEOMETRY.has(name ?? '');

const observer = new MutationObserver((records) => {
  dirty = true;
  effects[isForeign() ? 'foreign' : 'own']++;
  if (!isForeign() && records.some(writes)) effects.written++;
  if (records.some(mayMove)) restyledAt = native.now();
});

const listeners: Record<string, (event: Event) => void> = {
  input: () => (dirty = true),
  scroll: () => ((dirty = true), effects.scrolls++),
  submit: () => (effects.submitted = true),
  invalid: ({ target }) => target instanceof Element && !effects.invalid.includes(target) && effects.invalid.push(target),
  keydown: (event) => (effects.tried ||= (event as KeyboardEvent).key === 'Enter' && event.target instanceof HTMLInputElement),
  click: ({ target }) => (effects.tried ||= target instanceof Element && Boolean(target.closest<HTMLButtonElement>('button:not([type]), [type=submit], [type=image]')?.form)),
};

function watch(root: Document | ShadowRoot): void {
  // Listeners are added each time, since document.open() drops them.
  for (const [type, listener] of Object.entries(listeners)) (root === document ? window : root).addEventListener(type, listener, true);
  if (watched.has(root)) return;
  watched.add(root);
  observer.observe(root, { subtree: true, childList: true, attributes: true, characterData: true });
}

/** The document and its shadow roots, closed ones too. */
export function roots(): (Document | ShadowRoot)[] {
  const all: (Document | ShadowRoot)[] = [document];
  for (const weak of shadows) {
    const root = weak.deref();
    if (!root) shadows.delete(weak);
    else if (root.isConnected) all.push(root);
  }
  return all;
}

export function focused(): Element | null {
  let element = document.activeElement;
  for (let inner = element; inner; inner = (inner.shadowRoot ?? shadowOf.get(inner))?.activeElement ?? null) element = inner;
  return element;
}

export function reset(): void {
  effects = none();
}

/** Observing starts only here, so that it costs nothing while the page is parsed. */
export function observed(): void {
  for (const root of roots()) if (root === document || !watched.has(root)) watch(root);
  // Content that the browser skips while it is out of sight gets its boxes only when asked for one.
  for (const element of skipped) {
    if (element.isConnected) element.firstElementChild?.getBoundingClientRect();
    else skipped.delete(element);
  }
  dirty = false;
}

export function install(): void {
  window.addEventListener('contentvisibilityautostatechange', ({ target }) => target instanceof Element && skipped.add(target), true);
  intercept(Element.prototype, 'attachShadow', (call, args) => {
    const root = call(...args) as ShadowRoot;
    shadows.add(new WeakRef(root));
    shadowOf.set(root.host, root);
    if (watched.has(document)) watch(root);
    return root;
  });
}
