// Scrolls the page, or the pane that holds an element.
import { nextFrame, parentOf } from './aim';

/** Less overflow than this is a clipped edge, and no list. */
const MIN_ROOM = 20;
const SCREENFUL = 0.85;

function scrolls(element: Element, sideways: boolean): boolean {
  const room = sideways ? element.scrollWidth - element.clientWidth : element.scrollHeight - element.clientHeight;
  if (room <= 1) return false;
  return element === document.scrollingElement || /auto|scroll/.test(getComputedStyle(element)[sideways ? 'overflowX' : 'overflowY']);
}

function paneOf(start: Element | null, sideways: boolean): Element | undefined {
  for (let at = start; at; at = parentOf(at)) if (scrolls(at, sideways)) return at;
  return undefined;
}

/** The nearest pane, if it has no scrollbar: only the page's own script moves that, when the wheel turns. */
function wheelPaneOf(start: Element, sideways: boolean): Element | undefined {
  for (let at = parentOf(start); at && at !== document.body && !scrolls(at, sideways); at = parentOf(at)) {
    const room = sideways ? at.scrollWidth - at.clientWidth : at.scrollHeight - at.clientHeight;
    if (room > MIN_ROOM && /hidden|clip/.test(getComputedStyle(at)[sideways ? 'overflowX' : 'overflowY'])) return at;
  }
  return undefined;
}

/** What a person would take for "the page": an open dialog, the document, or else its largest pane. */
function mainPane(sideways: boolean): Element | undefined {
  const middle = document.elementFromPoint(innerWidth / 2, innerHeight / 2);
  const inDialog = middle?.closest('dialog, [role=dialog]') ? paneOf(middle, sideways) : undefined;
  const area = (element: Element): number => element.clientWidth * element.clientHeight;
  return inDialog ?? paneOf(document.scrollingElement, sideways) ?? [...document.querySelectorAll('*')].filter((element) => scrolls(element, sideways)).sort((a, b) => area(b) - area(a))[0];
}

/** Moves by pixels, or by most of a screen when that is 0. Says how far along the pane now is, and whether it moved;
 * or else how far the wheel must be turned over the target. */
export function scroll(target: Element | null, direction: string, pixels: number): object {
  const sideways = direction === 'left' || direction === 'right';
  const byWheel = target && !scrolls(target, sideways) ? wheelPaneOf(target, sideways) : undefined;
  const pane = byWheel ?? (target ? paneOf(target, sideways) : mainPane(sideways));
  if (!pane) return { found: false };
  const [size, whole] = sideways ? [pane.clientWidth, pane.scrollWidth] : [pane.clientHeight, pane.scrollHeight];
  const place = (): number => (sideways ? pane.scrollLeft : pane.scrollTop);
  const before = place();
  const distance = direction === 'top' || direction === 'bottom' ? whole : pixels || size * SCREENFUL;
  const by = ['up', 'left', 'top'].includes(direction) ? -distance : distance;
  if (byWheel) return { wheel: { [sideways ? 'x' : 'y']: by } };
  pane.scrollBy({ [sideways ? 'left' : 'top']: by, behavior: 'instant' });
  return { found: true, moved: place() !== before, percent: Math.round((100 * Math.abs(place())) / (whole - size)) };
}

/** Scrolls an item's pane by most of its height, down for 1 and up for -1, or says how far the wheel must turn for that.
 * The page itself stays, since many menus close when it moves. */
export async function turnPane(item: Element, direction: number): Promise<{ atEnd?: boolean; wheel?: number }> {
  const byWheel = wheelPaneOf(item, false);
  const pane = byWheel ?? paneOf(item, false);
  if (!pane || pane === document.scrollingElement) return { atEnd: true };
  const room = direction > 0 ? pane.scrollHeight - pane.clientHeight - pane.scrollTop : pane.scrollTop;
  if (room < 1) return { atEnd: true };
  const by = direction * pane.clientHeight * SCREENFUL;
  if (byWheel) return { wheel: by };
  pane.scrollBy({ top: by, behavior: 'instant' });
  await nextFrame().then(nextFrame);
  return {};
}
