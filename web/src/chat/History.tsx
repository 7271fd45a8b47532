import { useEffect, useState } from 'preact/hooks';
import { api } from '../api/client';
import type { Api } from '../api/types';
import { Delete } from '../ui/controls';
import { ago } from '../ui/format';
import { useLoad } from '../ui/hooks';
import { Badge, Empty, Loaded } from '../ui/states';
import { remove, useChanges } from './turns';

const most = 200;

export function useHistory() {
  const changes = useChanges();
  const load = useLoad(() => api.get<Api['Conversation'][]>('/v1/conversations'), [], 4000);
  useEffect(() => {
    if (changes) load.reload();
  }, [changes]);
  return load;
}

export function History({ onOpen, onDeleted }: { onOpen: (id: string) => void; onDeleted?: (id: string) => void }) {
  const [search, setSearch] = useState('');
  return (
    <Loaded load={useHistory()}>
      {(all) => {
        if (!all.length) return <Empty icon="clock" title="No conversations yet">What you ask is kept here, on this computer.</Empty>;
        const found = all.filter((conversation) => conversation.title.toLowerCase().includes(search.trim().toLowerCase()));
        return (
          <>
            <input class="input" type="search" aria-label="Search the history" placeholder="Search" value={search} onInput={(event) => setSearch(event.currentTarget.value)} />
            {found.length > 0 && (
              <ul class="list">
                {found.slice(0, most).map(({ id, title, updated, state }) => (
                  <li key={id}>
                    <div class="grow">
                      <button type="button" class="title clip" onClick={() => onOpen(id)}>
                        {title}
                      </button>
                      <small>{ago(updated)}</small>
                    </div>
                    {state !== 'idle' && <Badge tone={state === 'asking' ? 'warn' : 'info'}>{state === 'asking' ? 'Needs you' : 'Running'}</Badge>}
                    <Delete what="this conversation" consequence={`“${title}” and the records of its runs go for good.`} onDelete={() => remove(id).then(() => onDeleted?.(id))} />
                  </li>
                ))}
              </ul>
            )}
            <small role="status">{!found.length ? 'Nothing matches.' : found.length > most && `These are the latest ${most}; search for older ones.`}</small>
          </>
        );
      }}
    </Loaded>
  );
}
