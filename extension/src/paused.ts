// The requests of guarded tabs that wait for the engine's verdict. Chrome lets them all go when the debugger detaches.

import { type Held, ignore } from './state';

interface PausedRequest {
  sessionId?: string;
  /** The address of a document. The fence must know its host before the page runs. */
  documentUrl?: string;
  /** It would replace the tab's page. */
  navigates: boolean;
  /** It is a write that the engine has made to fail (see intercept/park.go), so letting it go sends nothing. */
  parked?: boolean;
  /** For a parked write that navigates, the address of the page that it came from. */
  pageUrl?: Promise<string | undefined>;
}

/** The part of Fetch.requestPaused that matters here. */
export interface PausedEvent {
  requestId: string;
  frameId: string;
  resourceType: string;
  request: { url: string };
}

const byTab = new Map<number, Map<string, PausedRequest>>();

export function add(tabId: number, held: Held, sessionId: string | undefined, event: PausedEvent): void {
  const requests = byTab.get(tabId) ?? new Map<string, PausedRequest>();
  byTab.set(tabId, requests);
  if (requests.has(event.requestId)) return; // a parked one is paused a second time
  const isDocument = event.resourceType === 'Document';
  requests.set(event.requestId, { sessionId, documentUrl: isDocument ? event.request.url : undefined, navigates: isDocument && event.frameId === held.target });
}

export function documentUrl(tabId: number, requestId: string): string | undefined {
  return byTab.get(tabId)?.get(requestId)?.documentUrl;
}

/** Takes note of the engine's command for a request. All but the one that parks it end its wait. */
export function onCommand(tabId: number, requestId: string, newUrl: unknown): void {
  const request = byTab.get(tabId)?.get(requestId);
  const parks = typeof newUrl === 'string' && newUrl.startsWith('blob:');
  if (!request || !parks) {
    byTab.get(tabId)?.delete(requestId);
    return;
  }
  request.parked = true;
  if (request.navigates) request.pageUrl = chrome.tabs.get(tabId).then((tab) => tab.url, ignore);
}

export function parkedIn(tabId: number): PausedRequest[] {
  return [...(byTab.get(tabId)?.values() ?? [])].filter((request) => request.parked);
}

/** Fails a tab's requests, ahead of a detach. */
export async function failAll(tabId: number): Promise<void> {
  const fail = ([requestId, { sessionId }]: [string, PausedRequest]) =>
    chrome.debugger.sendCommand({ tabId, sessionId }, 'Fetch.failRequest', { requestId, errorReason: 'Aborted' }).catch(ignore);
  await Promise.all([...(byTab.get(tabId) ?? [])].map(fail));
}

export function forget(tabId: number): void {
  byTab.delete(tabId);
}
