// How the recorder hears of events, and how it tells the engine. person.Signal in Go describes each field.

export interface Signal {
  kind: 'stir' | 'own' | 'down' | 'drag' | 'select' | 'double' | 'key' | 'edit' | 'files' | 'problem';
  path?: number[];
  look?: number;
  input?: number;
  late?: boolean;
  retract?: boolean;
  value?: string;
  values?: string[];
  held?: string;
  secret?: boolean;
  unread?: boolean;
  rich?: boolean;
  ticks?: boolean;
  button?: number;
  modified?: boolean;
  x?: number;
  y?: number;
}

const scope = globalThis as { errandRecord?: (signal: string) => void };

/** Names this document for as long as it is recorded. */
export const token = String(Math.random());

export const lifetime = new AbortController();

export function send(signal: Signal): void {
  if (!lifetime.signal.aborted) scope.errandRecord?.(JSON.stringify({ ...signal, document: token }));
}

/** Listens ahead of the page's own listeners, and only for events that no script has dispatched. */
export function listen<E extends Event>(type: string, listener: (event: E) => unknown, target: EventTarget = window): void {
  target.addEventListener(type, (event) => event.isTrusted && listener(event as E), { capture: true, signal: lifetime.signal, passive: type === 'wheel' });
}

/** The elements that an event goes through, the innermost first. */
export const elementsOf = (event: Event): Element[] => event.composedPath().filter((target) => target instanceof Element);

/** An element and those around it, across shadow roots. */
export function withAncestors(element: Element): Element[] {
  const root = element.parentNode;
  const parent = element.assignedSlot ?? (root instanceof ShadowRoot ? root.host : element.parentElement);
  return [element, ...(parent ? withAncestors(parent) : [])];
}
