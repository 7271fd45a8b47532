import { useEffect, useState } from 'preact/hooks';
import { api, at } from '../api/client';
import type { Api } from '../api/types';
import { StatusBadge } from '../ui/badges';
import { Button } from '../ui/Button';
import { ago, count, dollars, duration } from '../ui/format';
import { useLoad } from '../ui/hooks';
import { Page } from '../ui/layout';
import { Empty, Loaded } from '../ui/states';
import { RunPage } from './RunPage';
import { CheckBadge, kindOf, statusOf } from './summary';

function RunList() {
  const [search, setSearch] = useState('');
  const [limit, setLimit] = useState(50);
  const load = useLoad(() => api.get<Api['RunList']>(at`/v1/runs?search=${search}&limit=${limit}`), [search, limit], 5000);
  // The last list stays while the next is on its way.
  const [shown, setShown] = useState(load.data);
  useEffect(() => setShown((old) => load.data ?? old), [load.data]);
  const field = <input class="input" type="search" aria-label="Search the runs" placeholder="Search" value={search} onInput={(event) => setSearch(event.currentTarget.value)} />;
  return (
    <Page title="Runs" about="Every task, question and replay, wherever it was started." actions={field}>
      <Loaded load={{ ...load, data: load.data ?? shown }}>
        {({ runs, total }) =>
          runs.length ? (
            <>
              <ul class="list runs">
                {runs.map((run) => (
                  <li key={run.id}>
                    <div class="grow">
                      <a class="title clip" href={at`#/runs/${run.id}`}>{run.task || run.id}</a>
                      <small>
                        {[kindOf(run), ago(run.started), run.calls > 0 && count(run.calls, 'turn'), run.duration_ms && duration(run.duration_ms), run.usage.cost_usd && dollars(run.usage.cost_usd)].filter(Boolean).join(' · ')}
                      </small>
                    </div>
                    <CheckBadge run={run} />
                    <StatusBadge status={statusOf(run)} />
                  </li>
                ))}
              </ul>
              {total > runs.length && <Button onClick={() => setLimit(limit * 2)}>Show more of {total}</Button>}
            </>
          ) : (
            <Empty icon="runs" title={search ? 'No run matches' : 'No runs yet'}>
              {search ? 'Try other words, or a status such as failed.' : 'Each run is recorded here: its steps, its cost, and exactly what the model saw.'}
            </Empty>
          )
        }
      </Loaded>
    </Page>
  );
}

export function RunsPage({ rest: [id] }: { rest: string[] }) {
  return id ? <RunPage key={id} id={id} /> : <RunList />;
}
