// Scrolls the page, or the pane that holds an element.
import { nextFrame, parentOf } from './aim';

function scrolls(element: Element, sideways: boolean): boolean {
  const room = sideways ? element.scrollWidth - element.clientWidth : element.scrollHeight - element.clientHeight;
  if (room <= 1) return false;
  return element === document.scrollingElement || /auto|scroll/.test(getComputedStyle(element)[sideways ? 'overflowX' : 'overflowY']);
}

function paneOf(start: Element | null, sideways: boolean): Element | undefined {
  for (let at = start; at; at = parentOf(at)) if (scrolls(at, sideways)) return at;
  return undefined;
}

/** What a person would take for "the page": an open dialog, the document, or else its largest pane. */
function mainPane(sideways: boolean): Element | undefined {
  const middle = document.elementFromPoint(innerWidth / 2, innerHeight / 2);
  const inDialog = middle?.closest('dialog, [role=dialog]') ? paneOf(middle, sideways) : undefined;
  const area = (element: Element): number => element.clientWidth * element.clientHeight;
  return inDialog ?? paneOf(document.scrollingElement, sideways) ?? [...document.querySelectorAll('*')].filter((element) => scrolls(element, sideways)).sort((a, b) => area(b) - area(a))[0];
}

/** Moves by pixels, or by most of a screen when that is 0. Says how far along the pane now is, and whether it moved. */
export function scroll(target: Element | null, direction: string, pixels: number): object {
  const sideways = direction === 'left' || direction === 'right';
  const pane = target ? paneOf(target, sideways) : mainPane(sideways);
  if (!pane) return { found: false };
  const [size, whole] = sideways ? [pane.clientWidth, pane.scrollWidth] : [pane.clientHeight, pane.scrollHeight];
  const place = (): number => (sideways ? pane.scrollLeft : pane.scrollTop);
  const before = place();
  const distance = direction === 'top' || direction === 'bottom' ? whole : pixels || size * 0.85;
  pane.scrollBy({ [sideways ? 'left' : 'top']: ['up', 'left', 'top'].includes(direction) ? -distance : distance, behavior: 'instant' });
  return { found: true, moved: place() !== before, percent: Math.round((100 * Math.abs(place())) / (whole - size)) };
}

/** Scrolls an item to one end of its pane. The page itself stays, since many menus close when it moves. */
export async function scrollInPane(item: Element, align: 'start' | 'end'): Promise<void> {
  const pane = paneOf(item, false);
  if (!pane || pane === document.scrollingElement) return;
  const edge = align === 'start' ? 'top' : 'bottom';
  pane.scrollBy({ top: item.getBoundingClientRect()[edge] - pane.getBoundingClientRect()[edge], behavior: 'instant' });
  await nextFrame().then(nextFrame);
}
