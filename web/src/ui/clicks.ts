// One gesture acts once. After a first click the page may change, so that the second of a double click lands on another
// button: the next approval card, or the next row. No button can know that by itself, so the whole window is guarded.

const pressable = 'button, a, summary, input[type=checkbox], input[type=submit]';

function drop(event: Event, within: string) {
  if (!(event.target instanceof Element) || !event.target.closest(within)) return;
  event.preventDefault();
  event.stopImmediatePropagation();
}

addEventListener('click', (event) => event.detail > 1 && drop(event, pressable), { capture: true });

// A key that is held down repeats, and each Enter would press a button or send a form again.
addEventListener('keydown', (event) => event.repeat && event.key === 'Enter' && drop(event, `${pressable}, input`), { capture: true });
