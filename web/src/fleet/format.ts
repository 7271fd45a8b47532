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
