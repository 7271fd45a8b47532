// Runs in the isolated world while a person is recorded, and reports their input. The page can neither call it nor see it,
// and it heeds only events that the browser itself made.
import * as fields from './record/fields';
import * as files from './record/files';
import * as keys from './record/keys';
import * as looks from './record/looks';
import * as pointer from './record/pointer';
import { lifetime, listen, send } from './record/signals';

const key = Symbol.for('errand.record');

interface NavigateEvent extends Event {
  userInitiated: boolean;
  sourceElement?: Element | null;
}

/** Tells the page's own moves in its history from those that the person makes with the browser's buttons. */
function watchHistory(): void {
  const { navigation } = window as { navigation?: EventTarget };
  if (!navigation || window !== top) return;
  listen<NavigateEvent>('navigate', (event) => (!event.userInitiated || event.sourceElement) && send({ kind: 'own' }), navigation);
}

/** The browser draws the options of a list in a window of their own, which the live view doesn't film. */
function drawListsInPage(): void {
  const sheet = new CSSStyleSheet();
  sheet.replaceSync('select:not([multiple], [size]), ::picker(select) { appearance: base-select !important }');
  document.adoptedStyleSheets = [...document.adoptedStyleSheets, sheet];
  lifetime.signal.addEventListener('abort', () => (document.adoptedStyleSheets = document.adoptedStyleSheets.filter((other) => other !== sheet)));
}

let drawsLists = false;

const api = {
  beginLook(filmed: boolean) {
    if (filmed && !drawsLists) drawListsInPage();
    drawsLists = filmed;
    return looks.begin();
  },
  takeWheeled: looks.takeWheeled,
  endLook: looks.end,
  selection: fields.selection,
  flush: fields.flush,
  file: files.file,
  watchFiles: files.watch,
  stop() {
    lifetime.abort();
    Reflect.deleteProperty(window, key);
  },
};

if (!(key in window)) {
  Object.assign(window, { [key]: api });
  for (const part of [looks, fields, pointer, keys, files]) part.install();
  watchHistory();
}
