// Files that a person chooses or drops. A page never learns their paths, so the engine asks the browser for those.
import { report } from './looks';
import { elementsOf, listen } from './signals';

let latest: File[] = [];
const reported = new WeakSet<File>();

function reportFiles(list: FileList | null | undefined, path: Element[]): void {
  const files = [...(list ?? [])].filter((file) => !reported.has(file));
  if (files.length === 0) return;
  latest = files;
  for (const file of files) reported.add(file);
  report({ kind: 'files', values: files.map((file) => file.name) }, path);
}

function chosen(event: Event): void {
  const path = elementsOf(event);
  if (path[0] instanceof HTMLInputElement) reportFiles(path[0].files, path);
}

export const file = (index: number): File | undefined => latest[index];

/** Listens to an input that has opened a chooser. Many are never put into the document, whose listeners then hear nothing. */
export function watch(input: Element): void {
  listen('input', chosen, input);
}

export function install(): void {
  listen('input', chosen);
  listen<DragEvent>('drop', (event) => event.dataTransfer?.types.every((type) => type === 'Files' || type === 'text/uri-list') && reportFiles(event.dataTransfer.files, elementsOf(event)));
}
