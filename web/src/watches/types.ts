import type { Api } from '../api/types';
import type { Tone } from '../ui/badges';

export type Watch = Api['WatchWatch'];
export type Entry = Api['WatchEntry'];
export type Check = Api['WatchCheck'];
export type Condition = Api['WatchCondition'];

export const tests: Record<Condition['test'], string> = { below: 'is below', above: 'is above', equals: 'is', contains: 'contains', lacks: 'no longer contains' };

export const isNumeric = (test: string) => test === 'below' || test === 'above';

/** The name of what a watch without a procedure reads. It needs no label. */
export const onlyValue = 'value';

export function awaits({ when }: Watch): string {
  if (!when) return 'when it changes';
  const subject = when.value === onlyValue ? 'it' : (when.value ?? 'it');
  return `when ${subject} ${tests[when.test]} ${isNumeric(when.test) ? when.operand : `“${when.operand}”`}`;
}

export function stateOf(watch: Watch): [Tone, string] {
  if (watch.broken) return ['bad', 'Broken'];
  if (watch.problem) return ['warn', 'Trying again'];
  if (!watch.checked) return ['plain', 'Not checked yet'];
  return watch.met ? ['good', 'Condition met'] : ['plain', 'Watching'];
}

/** A value is a text, a list of texts, or a table as a list of rows. */
function textOf(value: unknown): string {
  if (typeof value === 'string') return value || '(nothing)';
  if (Array.isArray(value)) return value.map(textOf).join('\n') || '(nothing)';
  return Object.entries(value ?? {})
    .map(([column, cell]) => `${column}: ${String(cell)}`)
    .join(', ');
}

/** Values as lines of text. */
export function describeValues(values: Record<string, unknown> | null | undefined): string {
  return Object.entries(values ?? {})
    .map(([name, value]) => (name === onlyValue ? textOf(value) : `${name}: ${textOf(value)}`))
    .join('\n');
}
