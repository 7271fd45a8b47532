// What the side panel may ask of the service worker, with chrome.runtime.sendMessage.

export type Request =
  /** Gives the daemon's address and token, starts the daemon if need be, and wakes the link to it. */
  | { type: 'daemon' }
  /** Lets the agent take a tab, and wakes the link to the daemon. Send it before each task. */
  | { type: 'give'; tabId: number };

export interface Daemon {
  url: string;
  token: string;
}

/** `error` is a sentence for the person. `missing` says that the cure is `errand extension install`. */
export interface Failure {
  error: string;
  missing?: boolean;
}

export type Reply<R extends Request> = (R extends { type: 'daemon' } ? Daemon : { given: true }) | Failure;

export function ask<R extends Request>(request: R): Promise<Reply<R>> {
  return chrome.runtime.sendMessage(request);
}
