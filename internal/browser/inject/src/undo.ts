// Runs in an empty page at an origin, and undoes changes to that origin's storage.

/** One value that was stored. Those of IndexedDB, and their keys, are JSON. */
export interface Change {
  origin: string;
  area: 'localStorage' | 'sessionStorage' | 'indexedDB' | 'cache' | 'serviceWorker';
  /** The database and the object store. */
  name?: string;
  store?: string;
  key: string;
  old?: string;
  new: string;
}

type Fields = Record<string, unknown>;

const same = (a: unknown, b: unknown): boolean => JSON.stringify(a) === JSON.stringify(b);
const isFields = (value: unknown): value is Fields => typeof value === 'object' && value !== null && !Array.isArray(value);

function parsed(text: unknown): unknown {
  try {
    return typeof text === 'string' ? JSON.parse(text) : undefined;
  } catch {
    return undefined;
  }
}

/** Takes the step from before to after out of a value, and keeps what has changed in other parts of it since. */
function revert(value: unknown, before: unknown, after: unknown): unknown {
  if (same(before, after)) return value;
  const whole = same(value, after);
  if (whole && before === undefined) return undefined;
  if (Array.isArray(value) && Array.isArray(after)) return withoutAdded(value, Array.isArray(before) ? before : [], after);
  // Field by field even if nothing has changed since, because a record may hold what JSON can't, such as a key.
  if (isFields(value) && isFields(after) && (isFields(before) || !whole)) {
    const result = { ...value };
    for (const name of Object.keys(after)) {
      result[name] = revert(value[name], isFields(before) ? before[name] : undefined, after[name]);
      if (result[name] === undefined) Reflect.deleteProperty(result, name);
    }
    return result;
  }
  if (whole) return before;
  const inner = parsed(value);
  return typeof inner === 'object' && inner !== null ? JSON.stringify(revert(inner, parsed(before), parsed(after))) : value;
}

function withoutAdded(list: unknown[], before: unknown[], after: unknown[]): unknown[] {
  const take = (from: unknown[], item: unknown): boolean => {
    const at = from.findIndex((other) => same(other, item));
    return at >= 0 && from.splice(at, 1).length > 0;
  };
  const [result, older] = [[...list], [...before]];
  const added = after.filter((item) => !take(older, item));
  // An item that has been edited since can't be found, and one that replaced another can't just go.
  return added.every((item) => take(result, item)) && older.length === 0 ? result : before;
}

function undoItem(storage: Storage, change: Change): void {
  const value = revert(storage.getItem(change.key) ?? undefined, change.old, change.new);
  if (typeof value === 'string') storage.setItem(change.key, value);
  else storage.removeItem(change.key);
}

const outcome = <T>(request: IDBRequest<T>): Promise<T> =>
  new Promise((resolve, reject) => {
    request.onsuccess = () => resolve(request.result);
    request.onerror = () => reject(request.error ?? new Error('the request failed'));
  });

async function undoRecord({ name = '', store: storeName = '', ...change }: Change): Promise<void> {
  if (!(await indexedDB.databases()).some((known) => known.name === name)) return;
  const database = await outcome(indexedDB.open(name));
  try {
    const transaction = database.transaction(storeName, 'readwrite', { durability: 'strict' });
    const ended = new Promise((resolve) => (transaction.oncomplete = transaction.onabort = resolve));
    const store = transaction.objectStore(storeName);
    const key = parsed(change.key) as IDBValidKey;
    const record: unknown = await outcome(store.get(key));
    if (change.old === undefined) store.delete(key);
    else if (record !== undefined) store.put(revert(record, parsed(change.old), parsed(change.new)), store.keyPath === null ? key : undefined);
    await ended;
  } finally {
    database.close();
  }
}

async function undo(change: Change): Promise<unknown> {
  switch (change.area) {
    case 'localStorage':
    case 'sessionStorage':
      return undoItem(window[change.area], change);
    case 'indexedDB':
      return undoRecord(change);
    case 'cache':
      return Promise.all((await caches.keys()).map(async (name) => (await caches.open(name)).delete(change.key, { ignoreVary: true })));
    case 'serviceWorker':
      return Promise.all((await navigator.serviceWorker.getRegistrations()).map((registration) => registration.unregister()));
  }
}

Object.assign(globalThis, {
  async errandUndo(changes: Change[]): Promise<void> {
    for (const change of changes.reverse()) await undo(change).catch(() => undefined); // its store has gone
  },
});
