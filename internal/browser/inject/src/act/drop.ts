// Tells whether a page will take what is dragged over it.

let last: DragEvent | undefined;
const note = (event: DragEvent): void => void (last = event);

export function watchDrop(): void {
  last = undefined;
  window.addEventListener('dragover', note, true);
}

export function dropAccepted(target: Element): boolean {
  window.removeEventListener('dragover', note, true);
  return Boolean(last?.defaultPrevented) || target.matches('input, textarea, [contenteditable]');
}
