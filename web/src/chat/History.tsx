import { useEffect, useState } from 'preact/hooks';
import { api, at } from '../api/client';
import type { Api } from '../api/types';
import { Badge } from '../ui/badges';
import { Delete } from '../ui/dialogs';
import { ago } from '../ui/format';
import { useDebounced, useLoad } from '../ui/hooks';
import { Empty, Loaded, Problem } from '../ui/states';
import { remove, useChanges } from './turns';

const maxShown = 200;

export function useHistory() {
  const changes = useChanges();
  const load = useLoad(() => api.get<Api['Conversation'][]>('/v1/conversations'), [], 4000);
  useEffect(() => {
    if (changes) load.reload();
  }, [changes]);
  return load;
}

/** The conversations with a message that has the words, by their ids, once typing has paused. */
function useMatches(search: string) {
  const settled = useDebounced(search, 150);
  const load = useLoad(async () => (settled ? api.get<Api['Conversation'][]>(at`/v1/conversations?search=${settled}`) : []), [settled]);
  const excerpts = new Map(load.data?.map(({ id, match }) => [id, match]));
  return { excerpts, error: load.error, pending: settled !== search || !(load.data ?? load.error) };
}

export function History({ onOpen, onDeleted }: { onOpen: (id: string) => void; onDeleted?: (id: string) => void }) {
  const [search, setSearch] = useState('');
  const { excerpts, error, pending } = useMatches(search.trim());
  return (
    <Loaded load={useHistory()}>
      {(all) => {
        if (!all.length) return <Empty icon="clock" title="No conversations yet">What you ask is kept here, on this computer.</Empty>;
        const inTitle = (title: string) => title.toLowerCase().includes(search.trim().toLowerCase());
        const found = all.filter(({ id, title }) => inTitle(title) || excerpts.has(id));
        return (
          <>
            <input class="input" type="search" aria-label="Search the history" placeholder="Search messages and answers" maxLength={500} value={search} onInput={(event) => setSearch(event.currentTarget.value)} />
            <Problem error={error} />
            {found.length > 0 && (
              <ul class="list">
                {found.slice(0, maxShown).map(({ id, title, updated, state }) => (
                  <li key={id}>
                    <div class="grow">
                      <button type="button" class="title clip" onClick={() => onOpen(id)}>
                        {title}
                      </button>
                      {!inTitle(title) && <small class="match">{excerpts.get(id)}</small>}
                      <small>{ago(updated)}</small>
                    </div>
                    {state !== 'idle' && <Badge tone={state === 'asking' ? 'warn' : 'info'}>{state === 'asking' ? 'Needs you' : 'Running'}</Badge>}
                    <Delete what="this conversation" consequence={`“${title}” and the records of its runs go for good.`} onDelete={() => remove(id).then(() => onDeleted?.(id))} />
                  </li>
                ))}
              </ul>
            )}
            <small role="status">{!found.length ? (pending ? 'Searching…' : 'Nothing matches.') : found.length > maxShown && `These are the latest ${maxShown}; search for older ones.`}</small>
          </>
        );
      }}
    </Loaded>
  );
}
