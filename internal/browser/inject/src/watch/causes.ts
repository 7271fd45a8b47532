// Tells the timers, frames and requests that an action started from those that the page runs anyway.

/** The running code descends from something older than the action. */
const FOREIGN = -1;
/** The running code has no known ancestor: an event, or the answer to a request. */
const UNKNOWN = 0;

/** What is waited for: after input, and while a page loads. */
const AFTER_INPUT = { longestTimer: 2000, generations: 3, minCost: 0.05 };
const WHILE_LOADING = { longestTimer: 300, generations: 2, minCost: 0.5 };
/** A timer this long counts as a whole generation, so that a chain of short ones can run for about a second. */
const WHOLE_GENERATION_MS = 300;
const FRAME_MS = 16;
const WORKER_REPLY_MS = 1500;
const BODY_MS = 5000;
/** Work that is this overdue is throttled, as frames are in hidden documents. */
const OVERDUE_MS = 250;

export const native = {
  setTimeout: window.setTimeout.bind(window),
  requestAnimationFrame: window.requestAnimationFrame.bind(window),
  queueMicrotask: window.queueMicrotask.bind(window),
  now: performance.now.bind(performance),
};

type Callback = (...args: unknown[]) => unknown;

let limits = WHILE_LOADING;
let active = true;
let epoch = 0;
let running = UNKNOWN;
let entries = 0;
let deepest = 0;
let putOff = 0;
let foreignRequests: string[] = [];
/** When each piece of the action's work is due, by kind and id. */
const due = new Map<string | object, number>();
/** How often each timer was set while no action ran. */
const habits = new Map<string, number>();

export function begin(): void {
  epoch++;
  active = true;
  limits = AFTER_INPUT;
  deepest = putOff = 0;
  foreignRequests = [];
  due.clear();
}

export function end(): void {
  active = false;
  due.clear();
}

export const isActive = (): boolean => active;
export const isLoading = (): boolean => limits === WHILE_LOADING;
export const isForeign = (): boolean => running === FOREIGN;
export const requestsOfOthers = (): string[] => foreignRequests;

/** Milliseconds until the last timer that was too long to wait for while loading. */
export const putOffFor = (): number => Math.max(0, putOff - native.now());

/** Milliseconds until the next piece of the action's work, or undefined when none is left. */
export function nextDue(): number | undefined {
  const now = native.now();
  let next: number | undefined;
  for (const at of due.values()) if (at > now - OVERDUE_MS) next = Math.min(next ?? Infinity, Math.max(0, at - now));
  return next;
}

const cost = (delay: number): number => Math.min(1, Math.max(limits.minCost, delay / WHOLE_GENERATION_MS));

/** The generation of a callback that is being scheduled now. */
function generationOf(callback: Callback, delay: number): number {
  const fromInput = window.event instanceof UIEvent && window.event.isTrusted;
  const habit = (): string => `${delay} ${Function.prototype.toString.call(callback).slice(0, 80)}`;
  if (!active) {
    if (running === UNKNOWN && !fromInput && habits.size < 500) habits.set(habit(), (habits.get(habit()) ?? 0) + 1);
    return FOREIGN;
  }
  if (!fromInput && (running === FOREIGN || (running === UNKNOWN && habits.size && (habits.get(habit()) ?? 0) > 1))) return FOREIGN;
  if (delay > limits.longestTimer) {
    if (delay <= AFTER_INPUT.longestTimer) putOff = Math.max(putOff, native.now() + delay);
    return FOREIGN;
  }
  return older(fromInput ? 0 : running || deepest, delay);
}

function older(generation: number, delay: number): number {
  const next = generation + cost(delay);
  return next > limits.generations ? FOREIGN : next;
}

/** Marks the running code, and the promise reactions that follow it at once. */
function enter(generation: number): void {
  running = generation;
  deepest = Math.max(deepest, generation);
  const entry = ++entries;
  let hops = 12;
  const leave = (): void => {
    if (entry !== entries) return;
    if (hops--) native.queueMicrotask(leave);
    else running = UNKNOWN;
  };
  native.queueMicrotask(leave);
}

/** Replaces a method by a proxy, which keeps its name, length and look. */
export function intercept<T extends object>(owner: T, name: keyof T, around: (call: Callback, args: unknown[], self: unknown) => unknown): void {
  owner[name] = new Proxy(owner[name] as Callback, {
    apply: (target, self, args) => around((...given) => Reflect.apply(target, self, given), args, self),
  }) as T[keyof T];
}

function trackScheduler(name: 'setTimeout' | 'setInterval' | 'requestAnimationFrame' | 'requestIdleCallback', kind: string): void {
  intercept(window, name, (call, [given, ...rest]) => {
    const delay = kind === 'timer' ? Math.max(0, Number(rest[0]) || 0) : FRAME_MS;
    if (typeof given !== 'function') {
      const id = call(given, ...rest);
      if (generationOf(() => given, delay) !== FOREIGN) due.set(`${kind}${id}`, native.now() + delay);
      return id;
    }
    const born = epoch;
    let generation = generationOf(given as Callback, delay);
    const id = call(function (this: unknown, ...args: unknown[]) {
      const own = active && born === epoch ? generation : FOREIGN;
      due.delete(key);
      if (name === 'setInterval' && own !== FOREIGN && (generation = older(own, delay)) !== FOREIGN) due.set(key, native.now() + delay);
      enter(own);
      return Reflect.apply(given, this, args);
    }, ...rest);
    const key = `${kind}${id}`;
    if (generation !== FOREIGN) due.set(key, native.now() + delay);
    return id;
  });
}

function noteRequest(address: unknown): void {
  if (!active || running !== FOREIGN || foreignRequests.length >= 100) return;
  try {
    foreignRequests.push(new URL(address instanceof Request ? address.url : String(address), document.baseURI).href);
  } catch {
    // The page's own call fails too.
  }
}

/** A page often reads a chosen file before it sends it, and nothing else shows that it is busy meanwhile. */
function trackFileReading(): void {
  const beginReading = (): (() => void) => {
    const reading = {};
    if (active && running !== FOREIGN) due.set(reading, native.now() + BODY_MS);
    return () => void due.delete(reading);
  };
  for (const reader of ['text', 'arrayBuffer'] as const) {
    intercept(Blob.prototype, reader, (call, args) => (call(...args) as Promise<unknown>).finally(beginReading()));
  }
  for (const reader of ['readAsText', 'readAsArrayBuffer', 'readAsDataURL', 'readAsBinaryString'] as const) {
    intercept(FileReader.prototype, reader, (call, args, self) => {
      call(...args);
      (self as FileReader).addEventListener('loadend', beginReading(), { once: true });
    });
  }
}

export function install(): void {
  trackScheduler('setTimeout', 'timer');
  trackScheduler('setInterval', 'timer');
  trackScheduler('requestAnimationFrame', 'frame');
  trackScheduler('requestIdleCallback', 'idle');
  const cancels = { clearTimeout: 'timer', clearInterval: 'timer', cancelAnimationFrame: 'frame', cancelIdleCallback: 'idle' };
  for (const [name, kind] of Object.entries(cancels)) {
    intercept(window, name as keyof typeof cancels, (call, args) => (due.delete(`${kind}${args[0]}`), call(...args)));
  }
  intercept(window, 'fetch', (call, args) => (noteRequest(args[0]), call(...args)));
  intercept(Navigator.prototype, 'sendBeacon', (call, args) => (noteRequest(args[0]), call(...args)));
  intercept(XMLHttpRequest.prototype, 'open', (call, args) => (noteRequest(args[1]), call(...args)));
  // Only the page knows whether it reads a response: one that nobody reads never ends on the wire.
  for (const reader of ['text', 'json', 'blob', 'arrayBuffer'] as const) {
    intercept(Response.prototype, reader, (call, args, self) => {
      const body = call(...args) as Promise<unknown>;
      if (!active || !(self instanceof Response) || foreignRequests.includes(self.url)) return body;
      due.set(self, native.now() + BODY_MS);
      return body.finally(() => due.delete(self));
    });
  }
  trackFileReading();
  intercept(Worker.prototype, 'postMessage', (call, args, self) => {
    if (active && !isLoading() && running !== FOREIGN && self instanceof Worker && !due.has(self)) {
      due.set(self, native.now() + WORKER_REPLY_MS);
      self.addEventListener('message', () => due.delete(self), { once: true });
    }
    return call(...args);
  });
}
