import { useLayoutEffect, useState } from 'preact/hooks';

/** The drafts that are not in the browser's storage: those with secrets, and those that it had no room for. */
const inMemory = new Map<string, unknown>();

addEventListener('beforeunload', (event) => {
  if (inMemory.size > 0) event.preventDefault();
});

function load(key: string): unknown {
  try {
    return inMemory.get(key) ?? JSON.parse(localStorage.getItem(`draft ${key}`) ?? 'null');
  } catch {
    return null;
  }
}

function store(key: string, value: unknown, secret: boolean) {
  inMemory.set(key, value);
  if (secret) return;
  try {
    localStorage.setItem(`draft ${key}`, JSON.stringify(value));
    inMemory.delete(key);
  } catch {
    // The storage is full, so the draft stays in memory.
  }
}

export function forgetDraft(key: string) {
  inMemory.delete(key);
  localStorage.removeItem(`draft ${key}`);
}

export const hasDraft = (key: string) => load(key) !== null;

type Draft<T> = [value: T, set: (next: T | ((old: T) => T)) => void, forget: () => void];

/**
 * State that outlives its component and a reload, until `forget` puts it back to `initial`.
 * A secret is never written to disk: it lasts as long as the page, and the browser asks before leaving that.
 */
export function useDraft<T>(key: string, initial: T, { secret = false } = {}): Draft<T> {
  // Each component has its own copy, so that two tabs with the same form don't type into each other.
  const [copies] = useState(() => new Map<string, T | null>());
  const [, render] = useState({});
  if (!copies.has(key)) copies.set(key, load(key) as T | null);
  const current = () => copies.get(key) ?? initial;
  const forget = () => {
    forgetDraft(key);
    copies.set(key, null);
    render({});
  };
  const set = (next: T | ((old: T) => T)) => {
    const value = next instanceof Function ? next(current()) : next;
    if (JSON.stringify(value) === JSON.stringify(initial)) return forget();
    store(key, value, secret);
    copies.set(key, value);
    render({});
  };
  return [current(), set, forget];
}

const shared = new EventTarget();

// The browser tells each of its other tabs and windows of a change.
addEventListener('storage', () => shared.dispatchEvent(new Event('change')));

export const readDraft = <T>(key: string, initial: T) => (load(key) as T | null) ?? initial;

/** Changes a shared draft, also one that no component shows. */
export function changeDraft<T>(key: string, initial: T, change: (old: T) => T) {
  const value = change(readDraft(key, initial));
  if (JSON.stringify(value) === JSON.stringify(initial)) forgetDraft(key);
  else store(key, value, false);
  shared.dispatchEvent(new Event('change'));
}

/** A draft of which there is only one, however many tabs show it, so that none of them can overwrite another's text. */
export function useSharedDraft<T>(key: string, initial: T): [value: T, change: (change: (old: T) => T) => void] {
  const [, render] = useState({});
  useLayoutEffect(() => {
    const changed = () => render({});
    shared.addEventListener('change', changed);
    return () => shared.removeEventListener('change', changed);
  }, []);
  return [readDraft(key, initial), (change) => changeDraft(key, initial, change)];
}
