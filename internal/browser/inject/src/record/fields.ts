// What a person types and chooses. A field's value is reported, and not the keys that led to it.
import { CODE_EDITORS, copy, focus } from '../act/fields';
import { report } from './looks';
import { elementsOf, lifetime, listen, withAncestors } from './signals';

/** How long an editor or a slider gets to show the effect of input. */
const EFFECT_MS = 60;
const NOT_TYPED = ['button', 'submit', 'reset', 'image', 'checkbox', 'radio', 'file'];
const SLIDERS = '[role=slider], input[type=range]';

type Plain = HTMLInputElement | HTMLTextAreaElement;

const isPlain = (element: unknown): element is Plain => element instanceof HTMLTextAreaElement || (element instanceof HTMLInputElement && !NOT_TYPED.includes(element.type));

/** The field or the formatted document that takes what is typed at an element. */
export function fieldAt(element: Element | undefined): HTMLElement | undefined {
  if (isPlain(element)) return element;
  let host = element instanceof HTMLElement && element.isContentEditable ? element : undefined;
  while (host?.parentElement?.isContentEditable) host = host.parentElement;
  return host;
}

const textOf = (field: HTMLElement): string => (isPlain(field) ? field.value : field.innerText.replaceAll('\ufeff', '').trimEnd());

const passwordFields = new WeakSet<Element>();
/** Their names and ids: some pages show a password by putting another input in its place. */
const passwordNames = new Set<string>();

function notePassword(field: Element): void {
  passwordFields.add(field);
  for (const name of [field.id, field.getAttribute('name')]) if (name) passwordNames.add(name);
}

/** Reports whether a field is for a password, or has been. */
function isSecret(field: Element): boolean {
  if (!(field instanceof HTMLInputElement)) return false;
  const masked = getComputedStyle(field).getPropertyValue('-webkit-text-security') !== 'none';
  if (masked || field.type === 'password' || field.autocomplete.endsWith('-password')) notePassword(field);
  return passwordFields.has(field) || passwordNames.has(field.id) || passwordNames.has(field.name);
}

const notePasswords = (): void => document.querySelectorAll('input[type=password]').forEach(notePassword);

const switches = new MutationObserver((records) => {
  for (const { target, oldValue } of records) if (oldValue?.toLowerCase() === 'password') notePassword(target as Element);
});

/** The field that is being edited, and what it held before. */
let editing: { field: Element; held: string } | undefined;
/** The field that the browser is about to change for the person. */
let announced: Element | undefined;
/** Set while it is not known whether Enter has sent a text or added a line to it. */
let entered = false;
/** Reads the effect of the latest input, if that is still to do. */
let due: (() => void) | undefined;
let dueTimer: number | undefined;

function soon(read: () => void): void {
  clearTimeout(dueTimer);
  due = read;
  dueTimer = setTimeout(readDue, EFFECT_MS);
}

export function readDue(): void {
  const read = due;
  due = undefined;
  read?.();
}

function begin(field: HTMLElement): void {
  if (editing?.field !== field) editing = { field, held: isSecret(field) ? '' : textOf(field) };
}

function reportText(field: HTMLElement): void {
  const retract = entered;
  entered = false;
  const held = editing?.field === field && !(field instanceof HTMLInputElement) ? editing.held : '';
  report({ kind: 'edit', value: textOf(field), held, secret: isSecret(field), rich: !isPlain(field), retract }, withAncestors(field));
}

function beforeInput(event: Event): void {
  const [target] = elementsOf(event);
  const field = fieldAt(target);
  if (target?.closest(CODE_EDITORS)) return editCode(target);
  // The keys have gone into a closed shadow root, and may be those of a password.
  if (!field && event.type === 'beforeinput') return void report({ kind: 'problem', retract: true, value: 'text was typed into a field that its page keeps closed to scripts' });
  if (!field) return;
  begin(field);
  announced = field;
  setTimeout(() => (announced = undefined));
  // Many editors cancel the event, and make the change themselves.
  if (!due && (!isPlain(field) || event.type !== 'beforeinput')) readIfChanged(field);
}

function readIfChanged(field: HTMLElement): void {
  const was = textOf(field);
  soon(() => textOf(field) !== was && reportText(field));
}

function input(event: Event): void {
  const [target] = elementsOf(event);
  if (target instanceof HTMLSelectElement) {
    flush();
    report({ kind: 'edit', values: [...target.selectedOptions].map((option) => option.label) }, withAncestors(target));
    return;
  }
  // A script's execCommand also makes a real input event, but none is announced. Autofill and pickers make a bare one.
  const byPerson = announced === target || !(event instanceof InputEvent);
  if (isPlain(target) && byPerson && !target.closest(CODE_EDITORS)) reportText(target);
}

/** Takes note of a key that may change a field with no event of the browser's. */
export function beforeKey(field: HTMLElement): void {
  begin(field);
  if (!isPlain(field)) readIfChanged(field);
}

/** Enter sends some texts of several lines. If it made a new line instead, the key is taken back. */
export function afterEnter(field: HTMLElement): void {
  const lines = (): number => (isPlain(field) ? field.value : field.innerText).split('\n').length;
  const before = lines();
  entered = true;
  soon(() => {
    if (entered && lines() > before) reportText(field);
    entered = false;
  });
}

// Code editors draw only some of their lines, and tell the whole text only to a copy of it.

let code: { editor: Element; held: string; edited: boolean } | undefined;

function pressIn(editor: Element, init: KeyboardEventInit): void {
  const inner = (editor.getRootNode() as Document).activeElement ?? editor;
  inner.dispatchEvent(new KeyboardEvent('keydown', { bubbles: true, cancelable: true, composed: true, ...init }));
}

function readCode(editor: Element): string {
  focus(editor);
  pressIn(editor, { key: 'a', code: 'KeyA', keyCode: 65, [navigator.userAgent.includes('Macintosh') ? 'metaKey' : 'ctrlKey']: true });
  return copy(editor).replaceAll('\r\n', '\n');
}

export function editCode(target: Element): void {
  const editor = target.closest(CODE_EDITORS) ?? target;
  if (code?.editor !== editor) {
    flush();
    code = { editor, held: '', edited: false };
  }
  if (!code.edited) report({ kind: 'edit', unread: true }, withAncestors(editor));
  code.edited = true;
}

/** Reports whatever has been entered and not yet read. It comes before any other action. */
export function flush(): void {
  readDue();
  const left = code;
  [code, editing] = [undefined, undefined];
  if (!left?.edited || !left.editor.isConnected) return;
  report({ kind: 'edit', value: readCode(left.editor), held: left.held }, withAncestors(left.editor));
  pressIn(left.editor, { key: 'ArrowRight', code: 'ArrowRight', keyCode: 39 }); // so that a stray key can't replace it all
}

// A slider that a page draws has no events. Its value is compared before and after.

let sliders = new Map<Element, string>();

const valueOf = (slider: Element): string => slider.ariaValueNow ?? (slider as HTMLInputElement).value;

function slidersNear(path: Element[]): Element[] {
  const LEVELS = 5;
  const near = path.slice(0, LEVELS);
  if (near[0]?.matches(SLIDERS)) return [near[0]];
  if (near.some((element) => element.matches('button, a[href], input, textarea, [role=button]'))) return [];
  return near.map((element) => [...element.querySelectorAll(SLIDERS)]).find((found) => found.length > 0) ?? [];
}

export function watchSliders(path: Element[]): boolean {
  sliders = new Map(slidersNear(path).map((slider) => [slider, valueOf(slider)]));
  return sliders.size > 0;
}

export function afterRelease(retract = true): void {
  const watched = [...sliders];
  sliders.clear();
  if (watched.length === 0) return;
  soon(() => {
    const [moved] = watched.find(([slider, was]) => valueOf(slider) !== was) ?? [];
    if (moved) report({ kind: 'edit', value: valueOf(moved), retract }, withAncestors(moved));
  });
}

export function beforePress(path: Element[]): void {
  notePasswords();
  const editor = path.find((element) => element.matches(CODE_EDITORS));
  if (editor && editor === code?.editor) return;
  if (editing && path.includes(editing.field)) readDue();
  else flush();
  if (editor) code = { editor, held: readCode(editor), edited: false }; // the press then puts the caret in place
  if (!path[0]?.matches('input[type=range]')) watchSliders(path);
}

/** The text that is selected, in the page or in a field that is no password's. */
export function selection(): string {
  const active = document.activeElement;
  if (active && isSecret(active)) return '';
  return isPlain(active) ? active.value.slice(active.selectionStart ?? 0, active.selectionEnd ?? 0) : String(getSelection());
}

export function install(): void {
  notePasswords();
  switches.observe(document, { subtree: true, attributeFilter: ['type'], attributeOldValue: true });
  lifetime.signal.addEventListener('abort', () => switches.disconnect());
  listen('focusin', (event) => {
    notePasswords();
    elementsOf(event).slice(0, 1).forEach(isSecret);
  });
  for (const type of ['beforeinput', 'paste', 'cut']) listen(type, beforeInput);
  listen('input', input);
}
