// Runs in guarded pages of the person's own browser, where no guard reaches service and shared workers. It keeps the page from asking them to write.

import { seal } from './seal';

type Owner = { prototype: Record<string, unknown> } | undefined;
const scope = globalThis as unknown as Record<string, Owner>;

const refuse = () => Promise.reject(new DOMException('errand is guarding this page', 'NotAllowedError'));
const replacements: [string, string, () => unknown][] = [
  ['ServiceWorker', 'postMessage', () => undefined],
  ['ServiceWorkerContainer', 'register', refuse],
  ['SyncManager', 'register', refuse],
  ['BackgroundFetchManager', 'fetch', refuse],
];

for (const [name, method, replacement] of replacements) {
  const owner = scope[name];
  if (owner) owner.prototype[method] = replacement;
}
// Pages fall back on what can be guarded.
Reflect.deleteProperty(scope, 'SharedWorker');
// Nor does one hear what a tab sends as it closes.
addEventListener('pagehide', (event) => event.persisted || seal(), true);
