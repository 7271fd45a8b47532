// Runs in an isolated world while writes are watched. It reports what password fields hold, whoever types it.

const scope = globalThis as { errandPassword?: (report: string) => void };
const ids = new WeakMap<HTMLInputElement, string>();

function report(event: Event): void {
  const field = event.composedPath()[0];
  if (!(field instanceof HTMLInputElement)) return;
  // A field stays one after its page has switched it to show the password.
  if (field.type === 'password' && !ids.has(field)) ids.set(field, String(Math.random()));
  if (ids.has(field)) scope.errandPassword?.(JSON.stringify({ field: ids.get(field), value: field.value }));
}

for (const type of ['focusin', 'input']) addEventListener(type, report, true);
export {};
