// Runs in the own world of pages and workers while writes may be refused. It holds what the browser's interception can't see.

type Data = Parameters<WebSocket['send']>[0];
type Method = (...args: never[]) => unknown;
interface Scope {
  errandMaySend?: (question: string) => void;
  FetchEvent?: { prototype: { respondWith: Method } };
  [name: string | symbol]: unknown;
}

const MAX_SHOWN = 1 << 16;
const MAX_RELAYED = 100;
const scope = globalThis as unknown as Scope;
const key = Symbol.for('errand.guard');

let lifted = false;
let ask = scope.errandMaySend;
const verdicts = new Map<string, (onward: boolean) => void>();
/** The end of each socket's queue of held calls, which keeps them in order. */
const queues = new WeakMap<WebSocket, Promise<unknown>>();
/** What tabs have asked of this service worker. */
const relayed: string[] = [];

function wrap<T extends object>(owner: T, name: keyof T, around: (call: (...args: unknown[]) => unknown, args: unknown[], self: unknown) => unknown): void {
  owner[name] = new Proxy(owner[name] as Method, {
    apply: (target, self, args) => (lifted ? Reflect.apply(target, self, args) : around((...given) => Reflect.apply(target, self, given), args, self)),
  }) as T[keyof T];
}

function verdictOn(url: string, data: Data): Promise<boolean> {
  const id = crypto.getRandomValues(new Uint32Array(4)).join('-');
  const text = typeof data === 'string' ? data : '';
  return new Promise((resolve) => {
    ask ??= scope.errandMaySend;
    if (!ask) return resolve(false);
    verdicts.set(id, resolve);
    ask(JSON.stringify({ id, url, text: text.slice(0, MAX_SHOWN), partial: typeof data !== 'string' || text.length > MAX_SHOWN }));
  });
}

function enqueue(socket: WebSocket, step: () => unknown): void {
  queues.set(socket, (queues.get(socket) ?? Promise.resolve()).then(step).catch(() => undefined));
}

function install(): void {
  wrap(WebSocket.prototype, 'send', (call, [given], self) => {
    const socket = self as WebSocket;
    if (socket.readyState !== WebSocket.OPEN) return call(given);
    // The page may reuse its buffer while the message waits.
    const data = given instanceof Blob ? given : given instanceof ArrayBuffer || ArrayBuffer.isView(given) ? structuredClone(given as Data) : String(given);
    const verdict = verdictOn(socket.url, data);
    return enqueue(socket, async () => (await verdict) && call(data));
  });
  wrap(WebSocket.prototype, 'close', (call, args, self) => (queues.has(self as WebSocket) ? enqueue(self as WebSocket, () => call(...args)) : call(...args)));
  if (typeof RTCDataChannel !== 'undefined') wrap(RTCDataChannel.prototype, 'send', () => undefined);
  // Pages fall back on what can be guarded.
  Reflect.deleteProperty(scope, 'WebSocketStream');
  Reflect.deleteProperty(scope, 'WebTransport');
  if (scope.FetchEvent) {
    wrap(scope.FetchEvent.prototype, 'respondWith', (call, args, self) => {
      const { method, url } = (self as { request: Request }).request;
      if (method !== 'GET' && relayed.push(`${method} ${url}`) > MAX_RELAYED) relayed.shift();
      return call(...args);
    });
  }
}

const api = {
  answer(id: string, onward: boolean): void {
    verdicts.get(id)?.(onward);
    verdicts.delete(id);
  },
  relays(request: string): boolean {
    const at = relayed.indexOf(request);
    return at >= 0 && relayed.splice(at, 1).length > 0;
  },
  /** Gives a worker back to the other tabs of its site. */
  lift(): void {
    lifted = true;
    for (const id of verdicts.keys()) api.answer(id, false);
    Reflect.deleteProperty(scope, key);
  },
};

if (!(key in scope)) {
  // A page's guard is never lifted.
  Object.defineProperty(scope, key, { value: Object.freeze(typeof window === 'undefined' ? api : { answer: api.answer }), configurable: typeof window === 'undefined' });
  install();
}
export {};
