// Runs in the page's own world, where timers can be seen. It only observes: the engine asks it when an action is over.
import { timeLeft } from './animations';
import { runsScripts } from './scripting';
import * as causes from './watch/causes';
import * as state from './watch/effects';
import * as sheets from './watch/sheets';

const { native } = causes;
const MAX_ANIMATION_MS = 3000;
const MAX_ENTRANCE_MS = 400;
const FRAME_PATIENCE_MS = 100;
const STILL_AFTER_MS = 80;

let began = 0;
let usesObservers = false;
let scrolledAtStart = '0 0';

const scrolledTo = (): string => `${scrollX} ${scrollY}`;

const channel = new MessageChannel();
const waiting: (() => void)[] = [];
channel.port1.onmessage = () => waiting.shift()?.();
const nextTask = (): Promise<void> => new Promise((resolve) => (waiting.push(resolve), channel.port2.postMessage(0)));

/** Hidden documents get no frames, hence the timer. */
const nextFrame = (): Promise<unknown> => new Promise((resolve) => (native.requestAnimationFrame(resolve), native.setTimeout(resolve, FRAME_PATIENCE_MS)));

function animatingFor(): number {
  const longest = causes.isLoading() ? MAX_ENTRANCE_MS : MAX_ANIMATION_MS;
  const fresh = state.roots().flatMap((root) => root.getAnimations()).filter((animation) => Number(animation.startTime ?? Infinity) >= began - 20);
  return fresh.map(timeLeft).reduce((most, left) => (left <= longest ? Math.max(most, left) : most), 0);
}

const isMoving = (): boolean => native.now() - state.restyledAt < STILL_AFTER_MS;

const matching = (selector: string): Element[] => state.roots().flatMap((root) => [...root.querySelectorAll(selector)]).slice(0, 100);

const api = {
  /** Starts an action, and says whether the last observation still holds. */
  begin() {
    causes.begin();
    state.reset();
    began = native.now();
    scrolledAtStart = scrolledTo();
    return { dirty: state.dirty, moving: isMoving(), passkey: sheets.asksForPasskey() };
  },

  /** Says whether a request came from work that is older than the action. */
  byOlderTimer: (address: string): boolean => causes.requestsOfOthers().includes(address),

  /** Lets queued work run, then says what the action has done and what it still has under way. */
  async poll(mayScroll: boolean, matters: boolean) {
    const scrolls = state.effects.scrolls;
    // A frame costs up to 16 ms, and brings only scroll events and the calls of observers.
    const withFrame = matters && (mayScroll || scrolls > 0 || usesObservers || scrolledTo() !== scrolledAtStart);
    if (withFrame && !document.hidden && runsScripts()) await nextFrame();
    // Observers are called in a task after the frame, and frameworks render in a task after that.
    for (let turn = 0; turn < 3 && runsScripts(); turn++) await nextTask();
    const { invalid, ...effects } = state.effects;
    const timer = causes.nextDue();
    const animation = animatingFor();
    const [pending, wait] = timer !== undefined ? ['a timer', timer] : animation ? ['an animation', animation] : effects.scrolls > scrolls ? ['scrolling', 0] : ['', 0];
    return { ...effects, invalid: invalid.length, dirty: state.dirty, moving: isMoving(), passkey: sheets.asksForPasskey(), pending, wait, putOff: causes.putOffFor(), ready: document.readyState, others: causes.requestsOfOthers() };
  },

  /** What a DOM snapshot can't show, as [kind, node, detail] triples after the view's size. */
  facts(actionOver: boolean) {
    if (actionOver) causes.end();
    state.observed();
    const message = (element: Element): string => (element as HTMLInputElement).validationMessage ?? '';
    const active = state.focused();
    return [
      [innerWidth, innerHeight, devicePixelRatio, document.readyState].join(' '),
      ...(active && active !== document.body ? ['focus', active, ''] : []),
      ...(document.designMode === 'on' && document.body ? ['editable', document.body, ''] : []),
      ...matching('dialog:modal').flatMap((element) => ['modal', element, '']),
      ...matching('input[type=checkbox]:indeterminate').flatMap((element) => ['mixed', element, '']),
      ...matching(':user-invalid').flatMap((element) => ['invalid', element, message(element)]),
      ...state.effects.invalid.filter(message).slice(0, 20).flatMap((element) => ['rejected', element, message(element)]),
    ];
  },

  focused: state.focused,
  cancelPasskey: sheets.cancelPasskey,
};

const key = Symbol.for('errand');
if (!(key in window)) {
  Object.defineProperty(window, key, { value: Object.freeze(api) });
  causes.install();
  state.install();
  sheets.install();
  for (const { prototype } of [IntersectionObserver, ResizeObserver]) {
    causes.intercept(prototype, 'observe', (call, args) => ((usesObservers = true), call(...args)));
  }
}
