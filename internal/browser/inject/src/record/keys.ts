// The keys that do something other than edit a field.
import { CODE_EDITORS } from '../act/fields';
import * as fields from './fields';
import { report } from './looks';
import { expectClicks, ignoreEchoes } from './pointer';
import { elementsOf, listen } from './signals';

const NAMED = /^(Enter|Escape|Tab|Backspace|Delete|Home|End|Page(Up|Down)|Arrow.*|F\d+)$/;
/** The browser answers Enter or Space on these with a click, which is recorded. */
const CLICKED = 'a[href], button, summary, input:is([type=button], [type=submit], [type=reset], [type=image], [type=file])';
const TOGGLES = 'input:is([type=checkbox], [type=radio])';
/** With Control or Meta these edit a text, or are the browser's own: find, reload, tabs and the address bar. */
const EDITING_CHORDS = /^([acvxyzflrtwn+=0-9-]|Arrow.*|Home|End|Backspace|Delete|Tab|Page.*)$/i;

function chordOf(event: KeyboardEvent): string {
  const command = event.ctrlKey || event.metaKey;
  const shifts = event.shiftKey && (command || event.key.length > 1);
  const key = event.key === ' ' ? 'Space' : command && event.key.length === 1 ? event.key.toLowerCase() : event.key;
  return [command && 'ControlOrMeta', event.altKey && 'Alt', shifts && 'Shift', key].filter(Boolean).join('+');
}

/** Reports whether a key in a field may do more than edit its text. */
function leavesField(event: KeyboardEvent, field: HTMLElement): boolean {
  if (['Enter', 'Escape', 'Tab'].includes(event.key)) return !(field.matches('[type=date], [type=time], [type=datetime-local]') && event.key === 'Tab');
  const suggests = field.matches('input:is(:not([type]), [type=text], [type=search], [type=email]):not([list])');
  return suggests && ['ArrowDown', 'ArrowUp'].includes(event.key);
}

function down(event: KeyboardEvent): void {
  const path = elementsOf(event);
  const [target] = path;
  const { key } = event;
  expectClicks();
  fields.readDue();
  if (!target || event.isComposing || (key.length > 1 && !NAMED.test(key))) return;
  // AltGr is reported as Control and Alt, and makes a character.
  const command = (event.ctrlKey || event.metaKey) && !event.altKey;
  const shortcut = command && !EDITING_CHORDS.test(key);
  const field = fields.fieldAt(target);
  const multiline = field && !(field instanceof HTMLInputElement);
  if (!shortcut) {
    if (target.closest(CODE_EDITORS)) return fields.editCode(target);
    if (target.closest('select') && key !== 'Tab') return;
    if (target.matches('[role=slider], input[type=range]') && key !== 'Tab') {
      fields.watchSliders(path);
      return fields.afterRelease(false);
    }
    if (field && !leavesField(event, field)) return fields.beforeKey(field);
    if (command || key === 'F5' || (event.altKey && key.startsWith('Arrow'))) return;
    if ((target.matches(CLICKED) && ['Enter', ' '].includes(key)) || (target.matches(TOGGLES) && /^( |Arrow.*)$/.test(key))) return;
  }
  // A formatted text makes its own use of shortcuts such as Control+b.
  if (shortcut || !multiline) fields.flush();
  report({ kind: 'key', value: chordOf(event) });
  if (key === 'Enter') ignoreEchoes();
  if (key === 'Enter' && multiline && !shortcut) fields.afterEnter(field);
}

export function install(): void {
  listen('keydown', down);
  // A form is sent as the key makes its character, which may be a task later.
  listen<KeyboardEvent>('keypress', (event) => event.key === 'Enter' && !elementsOf(event)[0]?.matches(CLICKED) && ignoreEchoes());
}
