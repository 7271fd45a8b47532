import { useState } from 'preact/hooks';
import { api, at } from '../api/client';
import { Badge } from '../ui/badges';
import { Button } from '../ui/Button';
import { ago, count } from '../ui/format';
import { Field } from '../ui/forms';
import { useDebounced, useLoad } from '../ui/hooks';
import { Loaded } from '../ui/states';
import { TaskAction } from './PostButton';
import { canCancel, canRetry, states, type Task, verdictOf, workOf } from './types';

const pageSize = 50;

const stateNames = { '': 'Any state', ...Object.fromEntries(Object.entries(states).map(([state, [, name]]) => [state, name])) };

/** What was last looked for, which outlasts a visit to a task. */
const kept = { find: '', state: '' };

function Row({ task, onChange }: { task: Task; onChange: () => void }) {
  const [tone, state] = states[task.state];
  const outcome = task.reason ?? task.result?.answer;
  const about = [`Task ${task.id}`, task.key, ago(task.finished ?? task.created), task.target ?? count(task.children ?? 0, 'target')];
  return (
    <li>
      <div class="grow">
        <a class="title clip" href={at`#/fleet/${task.id}`}>
          {workOf(task)}
        </a>
        <small class="clip">{about.filter(Boolean).join(' · ')}</small>
        {outcome && <small class="clip">{outcome}</small>}
      </div>
      <div class="row">
        <Badge tone={tone}>{state}</Badge>
        {task.verdict && <Badge>{verdictOf(task)}</Badge>}
        {/* A task in review is decided on its own page, which shows what it would send. */}
        {canCancel(task) && <TaskAction task={task} verb="cancel" text="Cancel" onDone={onChange} />}
        {canRetry(task) && !task.review && <TaskAction task={task} verb="retry" text="Retry" onDone={onChange} />}
      </div>
    </li>
  );
}

/** The tasks that fit, newest first and a page at a time. */
export function MatchingTasks({ find = '', state = '', parent = 0 }: { find?: string; state?: string; parent?: number }) {
  // The id before which each page so far began.
  const [pages, setPages] = useState<number[]>([]);
  const before = pages.at(-1) ?? 0;
  const path = at`/v1/fleet/tasks?newest=true&brief=true&limit=${pageSize + 1}&before=${before}&parent=${parent}&state=${state}&find=${find}`;
  const load = useLoad(() => api.get<Task[]>(path), [path], 3000);
  return (
    <Loaded load={load}>
      {(tasks) => (
        <>
          {tasks.length === 0 ? (
            <p class="none">{find || state ? 'No task fits.' : 'No tasks yet.'}</p>
          ) : (
            <ul class="list tasks">
              {tasks.slice(0, pageSize).map((task) => (
                <Row key={task.id} task={task} onChange={load.reload} />
              ))}
            </ul>
          )}
          <div class="row">
            {pages.length > 0 && <Button onClick={() => setPages(pages.slice(0, -1))}>Newer</Button>}
            {tasks.length > pageSize && <Button onClick={() => setPages([...pages, tasks[pageSize - 1]?.id ?? 0])}>Older</Button>}
          </div>
        </>
      )}
    </Loaded>
  );
}

export function TaskList() {
  const [typed, setTyped] = useState(kept.find);
  const find = useDebounced(typed.slice(0, 200), 250);
  const [state, setState] = useState(kept.state);
  Object.assign(kept, { find: typed, state });
  return (
    <>
      <div class="columns" role="search">
        <Field label="Find" value={typed} onInput={setTyped} placeholder="Number, key, address or other words" />
        <Field label="State" value={state} onInput={setState} options={stateNames} />
      </div>
      <MatchingTasks key={`${state} ${find}`} find={find} state={state} />
    </>
  );
}
