// Runs in the own world of pages and workers while writes may be refused. It reports what they put into IndexedDB and
// Cache Storage, and the work that they leave with a service worker, so that a queued write can be undone.

import type { Change } from './undo';

type Method = (...args: unknown[]) => unknown;
type Owner = { prototype: Record<string, Method> } | undefined;

const MAX_VALUE_LENGTH = 1 << 20;
/** A page that stores more than this is copying a database, not queueing a write. */
const MAX_PER_SECOND = 200;
const scope = globalThis as unknown as Record<string | symbol, Owner | boolean> & { errandStored?: (change: string) => void };
const installed = Symbol.for('errand.stores');

let second = 0;
let reported = 0;

function hasRoom(): boolean {
  const now = Math.floor(Date.now() / 1000);
  if (now !== second) [second, reported] = [now, 0];
  return reported++ < MAX_PER_SECOND;
}

function report(change: Omit<Change, 'origin'>): void {
  if (change.new.length + (change.old?.length ?? 0) <= MAX_VALUE_LENGTH) scope.errandStored?.(JSON.stringify({ ...change, origin }));
}

function asJSON(value: unknown): string {
  try {
    return JSON.stringify(value) ?? 'null';
  } catch {
    return 'null'; // it has a cycle or a BigInt
  }
}

function wrap(name: string, method: string, around: (call: () => unknown, args: unknown[], self: unknown) => unknown): void {
  const prototype = (scope[name] as Owner)?.prototype;
  const original = prototype?.[method];
  if (!prototype || !original) return;
  prototype[method] = new Proxy(original, { apply: (target, self, args) => around(() => Reflect.apply(target, self, args), args, self) });
}

/** Asks for the record that a put will replace. */
function previous(store: IDBObjectStore, value: unknown, key: unknown): IDBRequest | undefined {
  const at = (path: string): unknown => path.split('.').reduce((part, name) => (part as Record<string, unknown>)[name], value);
  try {
    const path = store.keyPath;
    return store.get((path === null ? key : Array.isArray(path) ? path.map(at) : at(path)) as IDBValidKey);
  } catch {
    return undefined; // the key is yet to be made, or the put fails too
  }
}

function watchRecord(request: IDBRequest, store: IDBObjectStore, value: unknown, old: () => unknown): IDBRequest {
  const stored = asJSON(value);
  request.addEventListener('success', () => {
    const change = { area: 'indexedDB', name: store.transaction.db.name, store: store.name, key: asJSON(request.result), new: stored } as const;
    report(old() === undefined ? change : { ...change, old: asJSON(old()) });
  });
  return request;
}

function install(): void {
  for (const method of ['add', 'put']) {
    wrap('IDBObjectStore', method, (call, [value, key], self) => {
      if (!hasRoom()) return call();
      const store = self as IDBObjectStore;
      const before = method === 'put' ? previous(store, value, key) : undefined;
      return watchRecord(call() as IDBRequest, store, value, () => before?.result);
    });
  }
  wrap('IDBCursor', 'update', (call, [value], self) => {
    const { source, primaryKey } = self as IDBCursor;
    const store = source instanceof IDBIndex ? source.objectStore : source;
    if (!hasRoom()) return call();
    const before = store.get(primaryKey);
    return watchRecord(call() as IDBRequest, store, value, () => before.result);
  });
  wrap('Cache', 'put', (call, [request, response]) => {
    // A response that has an address came from a server.
    if (response instanceof Response && !response.url && !response.bodyUsed && hasRoom()) {
      const key = request instanceof Request ? request.url : new URL(String(request), location.href).href;
      void response.clone().text().then((text) => report({ area: 'cache', key, new: text.slice(0, MAX_VALUE_LENGTH) }), () => undefined);
    }
    return call();
  });
  for (const name of ['ServiceWorkerContainer', 'SyncManager', 'PeriodicSyncManager']) {
    wrap(name, 'register', (call, [what]) => (report({ area: 'serviceWorker', key: '', new: String(what) }), call()));
  }
}

if (!scope[installed]) {
  Object.defineProperty(scope, installed, { value: true });
  install();
}
