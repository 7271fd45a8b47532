import { api, at } from '../api/client';
import type { Api } from '../api/types';
import { useLoad } from '../ui/hooks';

/** Warns, before a procedure is deleted, of the schedules and watches that go on without it. */
export function ProcedureUses({ name }: { name: string }) {
  const { data, error } = useLoad(() => api.get<Api['ProcedureUses']>(at`/v1/procedures/${name}/uses`), [name]);
  if (error) return <span class="note warn uses">errand can’t tell whether a schedule or a watch uses it: {error}</span>;
  if (!data) return <span class="uses">Looking for schedules and watches that use it…</span>;
  const users = [...data.schedules.map((user) => `the schedule “${user}”`), ...data.watches.map((user) => `the watch “${user}”`)];
  if (users.length === 0) return null;
  const pages = [data.schedules.length > 0 && 'Schedules on the Fleet page', data.watches.length > 0 && 'the Watches page'].filter(Boolean).join(' and ');
  return (
    <span class="note warn uses" role="alert">
      Deleting it does not stop {new Intl.ListFormat('en').format(users)}, which {users.length > 1 ? 'have their own copies and go' : 'has its own copy and goes'} on running. To stop that, use {pages}.
    </span>
  );
}
