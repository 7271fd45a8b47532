// Reads, checks and sets form fields and editors.

/** typed: takes key presses. picked: has a picker, so its value is set. code: an editor that draws its own text. */
type Kind = 'typed' | 'picked' | 'rich' | 'code';

export interface Field {
  kind?: Kind;
  value?: string;
  multiline?: boolean;
  /** Why the text can't go in. Nothing has been touched then. */
  problem?: string;
}

export const CODE_EDITORS = '.monaco-editor, .CodeMirror, .cm-editor, .ace_editor';
const PICKED: Record<string, string> = {
  date: '2031-03-14', time: '17:30', 'datetime-local': '2031-03-14T17:30', month: '2031-03', week: '2031-W11', color: '#3366cc', range: '50',
};
const MAX_BOX_WIDTH = 80;
const NOT_FIELDS = ['button', 'submit', 'reset', 'image', 'checkbox', 'radio', 'file', 'hidden'];

const isInput = (element: Element): element is HTMLInputElement | HTMLTextAreaElement => element instanceof HTMLInputElement || element instanceof HTMLTextAreaElement;
const isEditable = (element: Element): element is HTMLElement => element instanceof HTMLElement && element.isContentEditable;

/** The element that takes the keys: the target, its label's control, or the one field inside it. */
function fieldOf(target: Element): HTMLElement | undefined {
  const editor = target.closest(CODE_EDITORS);
  if (editor && !(target instanceof HTMLInputElement)) return editor.querySelector<HTMLElement>('.native-edit-context, .cm-content, textarea') ?? undefined;
  if (isInput(target)) return target;
  if (isEditable(target)) return target.closest<HTMLElement>('[contenteditable]') ?? target;
  if (target instanceof HTMLLabelElement && target.control) return fieldOf(target.control);
  const inner = [...(target.shadowRoot ?? target).querySelectorAll('input, textarea, [contenteditable]')];
  const [only, ...more] = inner.filter((element) => element.checkVisibility() && !NOT_FIELDS.includes((element as HTMLInputElement).type));
  return only && !more.length ? fieldOf(only) : undefined;
}

function kindOf(field: HTMLElement): Kind {
  if (field instanceof HTMLInputElement) return field.type in PICKED ? 'picked' : 'typed';
  return field.closest(CODE_EDITORS) ? 'code' : isInput(field) ? 'typed' : 'rich';
}

function pickedProblem(field: HTMLInputElement, text: string): string | undefined {
  const trial = field.cloneNode() as HTMLInputElement;
  trial.value = text;
  if (field.type === 'range') {
    return Number(trial.value) === Number(text) && text ? undefined : `takes a number from ${field.min || 0} to ${field.max || 100} in steps of ${field.step || 1}`;
  }
  return trial.value.toLowerCase() === text.toLowerCase() ? undefined : `takes a value such as ${PICKED[field.type]}`;
}

function problemOf(field: HTMLElement, text: string): string | undefined {
  if (field.matches(':disabled') || field.closest('[aria-disabled=true], [inert]')) return 'is disabled';
  if (field.ariaReadOnly === 'true' || (kindOf(field) !== 'code' && isInput(field) && field.readOnly)) return 'is read-only';
  if (!isInput(field)) return undefined;
  if (NOT_FIELDS.includes(field.type)) return 'takes no text';
  if (field instanceof HTMLInputElement && field.type in PICKED) return pickedProblem(field, text.trim());
  if (field.type === 'number' && text && !/^-?(\d+\.?\d*|\.\d+)(e[-+]?\d+)?$/i.test(text.trim())) return 'takes only a number, such as 12 or 12.5';
  if (field instanceof HTMLInputElement && /[\r\n]/.test(text)) return 'holds one line, and the text has a line break (to press Enter, set submit)';
  // A box for one character of a code passes the rest on to its neighbours.
  if (field.type !== 'number' && field.maxLength > 1 && text.length > field.maxLength) return `holds at most ${field.maxLength} characters, and the text has ${text.length}`;
  return undefined;
}

export function read(target: Element): string {
  const field = fieldOf(target) ?? target;
  return isInput(field) || field instanceof HTMLSelectElement ? field.value : ((field as HTMLElement).innerText ?? field.textContent);
}

/** The boxes of a code from this one on, each for one character: they say so, or are three or more narrow ones of one width. */
function boxesFrom(field: HTMLInputElement): HTMLInputElement[] {
  const isTwin = (box: HTMLInputElement): boolean => (field.maxLength === 1 ? box.maxLength === 1 : box.offsetWidth === field.offsetWidth && box.value.length <= 1);
  if (field.maxLength !== 1 && (field.offsetWidth > MAX_BOX_WIDTH || field.value.length !== 1)) return [];
  const boxes = [...(field.getRootNode() as Document).querySelectorAll('input')].filter(isTwin);
  return field.maxLength === 1 || boxes.length >= 3 ? boxes.slice(boxes.indexOf(field)) : [];
}

/** Like read, but a code that is typed into a row of one-character boxes is read from as many of them as it has characters. */
export function readBoxes(target: Element, length?: number): string {
  const field = fieldOf(target);
  const spreads = field instanceof HTMLInputElement && (field.maxLength === 1 || (length ?? 0) > 1);
  const boxes = spreads ? boxesFrom(field).slice(0, length || undefined) : [];
  return boxes.length ? boxes.map((box) => box.value).join('') : read(target);
}

export function kind(target: Element): Kind | undefined {
  const field = fieldOf(target);
  return field && kindOf(field);
}

function hasFocus(target: Element): boolean {
  const field = fieldOf(target) ?? target;
  return (field.getRootNode() as Document).activeElement === field;
}

export function focus(target: Element): boolean {
  (fieldOf(target) ?? (target as HTMLElement)).focus();
  return hasFocus(target);
}

function holdsOnlyPlaceholder(editor: HTMLElement): boolean {
  const fixed = [...editor.querySelectorAll('[contenteditable=false]')];
  return fixed.some((part) => getComputedStyle(part).pointerEvents === 'none' && part.textContent.trim() === editor.textContent.replaceAll('\ufeff', '').trim());
}

/** Checks that the text can go in, then focuses the field and selects what it holds, unless that is to be kept. */
export function prepare(target: Element, text: string, keep = false): Field {
  const field = fieldOf(target);
  if (!field) return { problem: 'takes no text' };
  const problem = problemOf(field, text);
  if (problem) return { problem };
  const kind = kindOf(field);
  const value = kind === 'rich' && holdsOnlyPlaceholder(field) ? '' : read(field);
  if (!focus(field) && kind !== 'picked') return { problem: "can't take the keyboard's focus" };
  if (kind === 'typed') (field as HTMLInputElement).select();
  if (kind === 'rich' && !keep) getSelection()?.selectAllChildren(field);
  return { kind, value, multiline: !(field instanceof HTMLInputElement) };
}

function announce(field: Element): void {
  field.dispatchEvent(new Event('input', { bubbles: true, composed: true }));
  field.dispatchEvent(new Event('change', { bubbles: true }));
}

export function pick(target: Element, text: string): void {
  const field = fieldOf(target) as HTMLInputElement;
  field.value = text.trim();
  announce(field);
}

/** Tells a slider that the pointer was let go. A real press would move it, to wherever the mouse is. */
export function release(slider: Element): void {
  slider.dispatchEvent(new PointerEvent('pointerup', { bubbles: true, composed: true, pointerType: 'mouse', isPrimary: true }));
  slider.dispatchEvent(new MouseEvent('mouseup', { bubbles: true, composed: true }));
}

function clipboardEvent(target: Element, type: string, clipboardData: DataTransfer): boolean {
  return !(fieldOf(target) ?? target).dispatchEvent(new ClipboardEvent(type, { clipboardData, bubbles: true, cancelable: true, composed: true }));
}

/** Pastes without the system's clipboard; editors neither indent nor close brackets then. False if nothing took it. */
export function paste(target: Element, text: string): boolean {
  const data = new DataTransfer();
  data.setData('text/plain', text);
  return clipboardEvent(target, 'paste', data);
}

/** An editor's selected text, which is the only way to the lines that it has not drawn. */
export function copy(target: Element): string {
  const data = new DataTransfer();
  clipboardEvent(target, 'copy', data);
  return data.getData('text/plain') || read(target);
}

/** Chooses exactly the options at these places. */
export function choose(select: HTMLSelectElement, places: number[]): void {
  select.focus();
  if (select.multiple) for (const option of select.options) option.selected = places.includes(option.index);
  else select.selectedIndex = places[0] ?? -1;
  announce(select);
}

/** Those of a list, or the suggestions of an input. */
export function options(field: HTMLSelectElement | HTMLInputElement): object[] {
  const list = field instanceof HTMLInputElement ? field.list : field;
  return [...(list?.options ?? [])].map((option) => ({ label: option.label, value: option.value, selected: option.selected, disabled: option.matches(':disabled') }));
}

export function blur(): void {
  (document.activeElement as HTMLElement | null)?.blur();
}

/** A drawn slider's value, once the page has had a turn to render it. */
export async function valueNow(slider: Element): Promise<number | null> {
  await new Promise((resolve) => setTimeout(resolve));
  return slider.ariaValueNow === null ? null : Number(slider.ariaValueNow);
}
