// What the side panel may ask of the service worker, with chrome.runtime.sendMessage, and what the worker leaves for it in session storage.

export type Request =
  /** Gives the daemon's address and token, starts the daemon if need be, and wakes the link to it. */
  | { type: 'daemon' }
  /** Lets the agent take a tab, and wakes the link to the daemon. Send it before each task. */
  | { type: 'give'; tabId: number }
  /** Fails if errand is at work in a tab. */
  | { type: 'free'; tabId: number }
  /** Has the badge tell when a chat waits for the person. Send it after each message. */
  | { type: 'watch'; conversation: string; daemon: Daemon }
  /** Says that the person has seen how a chat ended. */
  | { type: 'unwatch'; conversation: string };

export interface Daemon {
  url: string;
  token: string;
}

/** `error` is a sentence for the person. `missing` says that the cure is `errand extension install`. */
export interface Failure {
  error: string;
  missing?: boolean;
}

export type Reply<R extends Request> = (R extends { type: 'daemon' } ? Daemon : { done: true }) | Failure;

export function ask<R extends Request>(request: R): Promise<Reply<R>> {
  return chrome.runtime.sendMessage(request);
}

/** The chats that the badge is kept for, by their ids. It is stored as `watched`. */
export type Watched = Record<string, { daemon: Daemon; state: 'working' | 'asking' | 'blocked'; failures: number }>;

/** A selection that the person has picked from the context menu. */
export interface Picked {
  action: 'ask' | 'explain' | 'translate';
  selection: string;
  tabId: number;
  at: number;
}

export const pickedKey = (windowId: number) => `picked-${windowId}`;
