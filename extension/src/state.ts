// What the worker must still know after Chrome has stopped it. Session storage lasts as long as the debugger's attachments do.

/** A tab that the debugger is attached to. A client is one connection of the engine. */
export interface Held {
  client: string;
  target: string;
  /** The person's own, which is handed back and never closed. */
  given: boolean;
  group?: number;
  formerGroup: number;
  /** The engine has yet to set it up. */
  fresh: boolean;
  /** The latest addresses that are writes, though they are loaded like any page. */
  writeUrls?: string[];
}

/** What a client's rules need of the fence. */
export interface Guard {
  /** It may refuse writes, and not only pages. */
  writes: boolean;
  hosts: string[];
}

export const state = {
  /** Names this run of the browser. */
  browser: crypto.randomUUID() as string,
  /** The daemon whose commands are counted. */
  instance: '',
  held: {} as Record<string, Held>,
  /** Tabs that the panel has given, for a client that asks by id. */
  given: [] as number[],
  /** Tabs given from the menu, for whichever client takes offers. */
  offered: {} as Record<string, { formerGroup: number }>,
  guards: {} as Record<string, Guard>,
  downloads: {} as Record<string, { client: string }>,
};

/** No command with a higher number has been started, unless it is safe to repeat. */
export const progress = { started: 0 };

export const loaded = chrome.storage.session.get(['state', 'progress']).then((stored) => {
  Object.assign(state, stored['state']);
  Object.assign(progress, stored['progress']);
  return stored['state'] ? undefined : save();
});

export function save(): Promise<void> {
  return chrome.storage.session.set({ state, progress });
}

export function saveProgress(): Promise<void> {
  return chrome.storage.session.set({ progress });
}

export function tabsOf(client: string): number[] {
  return Object.entries(state.held).flatMap(([id, held]) => (held.client === client ? [Number(id)] : []));
}

export const ignore = (): undefined => undefined;

export function messageOf(error: unknown): string {
  return error instanceof Error ? error.message : String(error);
}
