import type { ComponentChildren } from 'preact';
import { useState } from 'preact/hooks';
import { api, at } from '../api/client';
import { Button } from '../ui/controls';
import { ago, count } from '../ui/format';
import { useAction, useLoad } from '../ui/hooks';
import { Page, Stats } from '../ui/layout';
import { Badge, Empty, Loaded, Problem, Warning, Words } from '../ui/states';
import { Slots } from './Slots';
import { TaskPage } from './TaskPage';
import { Trend } from './Trend';
import { type Brief, type Overview, questions } from './types';

/** A word on a result must not approve a write, if the task has been run again meanwhile. */
const verdict = { review_id: '' };

/** A button that posts, and shows its own failure. */
function Post({ path, body, label, onDone, children }: { path: string; body?: unknown; label?: string; onDone: () => void; children: ComponentChildren }) {
  const work = useAction();
  return (
    <>
      <Button small label={label} busy={work.busy} onClick={() => work.run(() => api.post(path, body).then(onDone))}>
        {children}
      </Button>
      <Problem error={work.error} />
    </>
  );
}

interface TasksProps {
  title: string;
  tasks: Brief[];
  total?: number;
  action?: ComponentChildren;
  children: (task: Brief) => ComponentChildren;
}

function Tasks({ title, tasks, total = 0, action, children }: TasksProps) {
  const few = 5;
  const [all, showAll] = useState(false);
  if (tasks.length === 0) return null;
  return (
    <section class="stack">
      <div class="row">
        <h2>{title}</h2>
        {total > 0 && <Badge>{total.toLocaleString('en')}</Badge>}
        <span class="grow" />
        {action}
      </div>
      <ul class="list tasks">
        {tasks.slice(0, all ? undefined : few).map((task) => (
          <li key={task.id}>
            <div class="grow">
              <a class="title clip" href={at`#/fleet/${task.id}`}>
                {task.text || 'No answer'}
              </a>
              <small class="clip">
                Task {task.id} · {ago(task.at)} · {task.type} {task.target}
              </small>
            </div>
            <div class="row">{children(task)}</div>
          </li>
        ))}
      </ul>
      {!all && tasks.length > few && (
        <div>
          <Button small kind="quiet" onClick={() => showAll(true)}>
            Show {tasks.length - few} more
          </Button>
        </div>
      )}
    </section>
  );
}

function Day({ now, reload }: { now: Overview; reload: () => void }) {
  const [version, setVersion] = useState(0);
  const changed = () => {
    reload();
    setVersion((n) => n + 1);
  };
  const post = (task: Brief, verb: string, text: string, body?: unknown) => (
    <Post path={at`/v1/fleet/tasks/${task.id}/${verb}`} body={body} label={`${text} task ${task.id}`} onDone={changed}>
      {text}
    </Post>
  );
  const idle = Object.values(now.tasks).every((n) => n === 0);
  return (
    <>
      {now.halts.map((halt) => (
        <div key={halt.site} class="note bad">
          <span>
            <b>{halt.site}</b> is halted: {halt.reason}
          </span>
          <Post path={at`/v1/fleet/sites/${halt.site}/resume`} label={`Resume ${halt.site}`} onDone={changed}>
            Resume
          </Post>
        </div>
      ))}
      {now.outbox.map((pile) => pile.error && <Warning key={pile.destination}>{`${count(pile.waiting, 'message')} to ${pile.destination} can’t be delivered yet: ${pile.error}`}</Warning>)}
      {idle ? (
        <Empty icon="fleet" title="No tasks yet">
          <p>
            <Words text="Queue one with `errand fleet add`, a file of them with `errand fleet import`, or label an issue in a backlog." />
          </p>
        </Empty>
      ) : (
        <Stats
          figures={{
            Queued: (
              <>
                {now.tasks.queued.toLocaleString('en')}
                {now.oldest_queued && <small>the first added {ago(now.oldest_queued)}</small>}
              </>
            ),
            Running: now.tasks.running.toLocaleString('en'),
            'In review': now.tasks.review.toLocaleString('en'),
            'Slots busy': `${now.slots.filter((slot) => slot.state === 'busy').length} of ${now.slots.length}`,
          }}
        />
      )}
      <Tasks title="Waiting for you" tasks={now.review} total={now.tasks.review}>
        {(task) => task.review && <Badge tone="warn">{questions[task.review][0]}</Badge>}
      </Tasks>
      <Slots slots={now.slots} />
      {!idle && <Trend pools={Object.keys(now.pools)} version={version} />}
      <Tasks
        title="Failures"
        tasks={now.failures}
        total={now.unacknowledged}
        action={<Post path="/v1/fleet/acknowledge" body={{ until: now.failures[0]?.at }} onDone={changed}>Acknowledge all</Post>}
      >
        {(task) => (
          <>
            {post(task, 'accept', 'Acknowledge', verdict)}
            {post(task, 'retry', 'Retry')}
          </>
        )}
      </Tasks>
      <Tasks title="Results to check" tasks={now.results}>
        {(task) => (
          <>
            {post(task, 'accept', 'Accept', verdict)}
            {post(task, 'reject', 'Reject', verdict)}
          </>
        )}
      </Tasks>
      {now.alerts.length > 0 && (
        <section class="stack">
          <h2>Alerts in the last day</h2>
          <ul class="list">
            {now.alerts.map((alert) => (
              <li key={alert.id}>
                <div>
                  <Words text={alert.text} />
                  <small>{ago(alert.at)}</small>
                </div>
              </li>
            ))}
          </ul>
        </section>
      )}
    </>
  );
}

function Dashboard() {
  const overview = useLoad(() => api.get<Overview>('/v1/fleet/overview'), [], 3000);
  return (
    <div class="fleet">
      <Page title="Fleet" about="Browsers that work through the queue unattended.">
        <Loaded load={overview}>{(now) => <Day now={now} reload={overview.reload} />}</Loaded>
      </Page>
    </div>
  );
}

export function Fleet({ rest: [id] }: { rest: string[] }) {
  return id ? <TaskPage id={id} /> : <Dashboard />;
}
