import type { ComponentChildren } from 'preact';

/** Names with their values. Those without a value are left out. */
export function Facts({ facts }: { facts: Record<string, ComponentChildren> }) {
  return (
    <dl class="facts">
      {Object.entries(facts)
        .filter(([, value]) => value)
        .map(([name, value]) => (
          <div key={name}>
            <dt>{name}</dt>
            <dd>{value}</dd>
          </div>
        ))}
    </dl>
  );
}

/** A line for each variable, or nothing if there are none. */
export function variableLines(vars: Record<string, string> | undefined): string {
  return Object.entries(vars ?? {})
    .map(([name, value]) => `${name} = ${value}`)
    .join('\n');
}

/** Spells out NAME@REVISION. */
export function procedureName(reference: string | undefined): string | undefined {
  return reference?.replace(/@(\d+)$/, ', revision $1');
}
