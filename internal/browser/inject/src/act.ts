// Runs in a world of its own, which the page can neither see nor alter. The engine calls it to act on elements.
import * as aiming from './act/aim';
import * as drop from './act/drop';
import * as fields from './act/fields';
import * as guard from './act/guard';
import { query } from './act/query';
import { scroll, turnPane } from './act/scroll';
import { serialize } from './act/serialize';

const api = {
  ...drop,
  ...fields,
  query,
  scroll,
  turnPane,
  serialize,
  async aim(element: Element, options: aiming.AimOptions & { guard?: boolean }) {
    const result = await aiming.aim(element, options);
    if (!result.problem && options.guard) guard.arm(element);
    return result;
  },
  showsThrough: aiming.showsThrough,
  cover: () => (aiming.cover ? [aiming.cover] : []),
  isVisible: (element: Element) => element.checkVisibility({ visibilityProperty: true, opacityProperty: true }),
  activate: (element: HTMLElement) => element.click(),
  html: (element: Element) => element.innerHTML,
  viewSize: () => ({ x: innerWidth, y: innerHeight, zoom: devicePixelRatio }),
  twoFrames: () => aiming.nextFrame().then(aiming.nextFrame),
  peek: guard.peek,
  disarm: guard.disarm,
};

const key = Symbol.for('errand');
if (!(key in window)) {
  Object.assign(window, { [key]: api });
  // Listening from the start puts the guard ahead of the page's own listeners.
  guard.listen();
}
