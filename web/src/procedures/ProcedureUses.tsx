import { api, at } from '../api/client';
import type { Api } from '../api/types';
import { useLoad } from '../ui/hooks';

type Uses = Api['ProcedureUses'];

const listOf = (items: string[]) => new Intl.ListFormat('en').format(items);

function aboutCallers({ callers }: Uses): string {
  if (callers.length === 0) return '';
  const names = listOf(callers.map((name) => `“${name}”`));
  if (callers.length === 1) return `The procedure ${names} calls it, and can’t be replayed without it.`;
  return `The procedures ${names} call it, directly or through another, and can’t be replayed without it.`;
}

function aboutCopies({ schedules, watches }: Uses): string {
  const users = [...schedules.map((name) => `the schedule “${name}”`), ...watches.map((name) => `the watch “${name}”`)];
  if (users.length === 0) return '';
  const goOn = users.length > 1 ? 'have their own copies and go' : 'has its own copy and goes';
  const pages = [schedules.length > 0 && 'Schedules on the Fleet page', watches.length > 0 && 'the Watches page'].filter(Boolean).join(' and ');
  return `Deleting it does not stop ${listOf(users)}, which ${goOn} on running. To stop that, use ${pages}.`;
}

/** Warns, before a procedure is deleted, of the procedures that need it, and of the schedules and watches that go on without it. */
export function ProcedureUses({ name }: { name: string }) {
  const { data, error } = useLoad(() => api.get<Uses>(at`/v1/procedures/${name}/uses`), [name]);
  if (error) return <span class="note warn uses">errand can’t tell whether anything uses it: {error}</span>;
  if (!data) return <span class="uses">Looking for procedures, schedules and watches that use it…</span>;
  const warnings = [aboutCallers(data), aboutCopies(data)].filter(Boolean);
  return <>{warnings.map((warning) => <span key={warning} class="note warn uses" role="alert">{warning}</span>)}</>;
}
