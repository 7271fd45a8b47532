import type { ComponentChildren } from 'preact';
import { useState } from 'preact/hooks';
import { api, at } from '../api/client';
import { Badge } from '../ui/badges';
import { Button } from '../ui/Button';
import { ago, count } from '../ui/format';
import { useLoad } from '../ui/hooks';
import { Icon } from '../ui/Icon';
import { Page, Stats } from '../ui/layout';
import { Empty, Loaded, MessageText, Warning } from '../ui/states';
import { NewTask } from './NewTask';
import { PostButton, TaskAction } from './PostButton';
import { Schedules } from './Schedules';
import { Slots } from './Slots';
import { TaskList } from './TaskList';
import { TaskPage } from './TaskPage';
import { Trend } from './Trend';
import { type Brief, type Overview, questions } from './types';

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

function Summary({ now, reload }: { now: Overview; reload: () => void }) {
  const [version, setVersion] = useState(0);
  const changed = () => {
    reload();
    setVersion((n) => n + 1);
  };
  const act = (task: Brief, verb: 'accept' | 'reject' | 'retry', text: string) => <TaskAction task={task} verb={verb} text={text} onDone={changed} />;
  const idle = Object.values(now.tasks).every((n) => n === 0);
  return (
    <>
      {now.halts.map((halt) => (
        <div key={halt.site} class="note bad">
          <span>
            <b>{halt.site}</b> is halted: {halt.reason}
          </span>
          <PostButton path={at`/v1/fleet/sites/${halt.site}/resume`} label={`Resume ${halt.site}`} onDone={changed}>
            Resume
          </PostButton>
        </div>
      ))}
      {now.outbox.map((undelivered) => undelivered.error && <Warning key={undelivered.destination}>{`${count(undelivered.waiting, 'message')} to ${undelivered.destination} can’t be delivered yet: ${undelivered.error}`}</Warning>)}
      {idle ? (
        <Empty icon="fleet" title="No tasks yet">
          Choose “New task” to queue one, now or on a schedule.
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
        action={<PostButton path="/v1/fleet/acknowledge" body={{ until: now.failures[0]?.at }} onDone={changed}>Acknowledge all</PostButton>}
      >
        {(task) => (
          <>
            {act(task, 'accept', 'Acknowledge')}
            {act(task, 'retry', 'Retry')}
          </>
        )}
      </Tasks>
      <Tasks title="Results to check" tasks={now.results}>
        {(task) => (
          <>
            {act(task, 'accept', 'Accept')}
            {act(task, 'reject', 'Reject')}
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
                  <MessageText text={alert.text} />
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
  return <Loaded load={overview}>{(now) => <Summary now={now} reload={overview.reload} />}</Loaded>;
}

const sections = [
  { path: '', title: 'Overview', View: Dashboard },
  { path: 'tasks', title: 'Tasks', View: TaskList },
  { path: 'schedules', title: 'Schedules', View: Schedules },
];

function Section({ section }: { section: (typeof sections)[number] }) {
  const add = (
    <a class="button primary" href="#/fleet/new">
      <Icon name="plus" />
      New task
    </a>
  );
  return (
    <Page title="Fleet" about="Browsers that work through the queue unattended." actions={add}>
      <nav class="tabs" aria-label="Fleet’s sections">
        {sections.map(({ path, title }) => (
          <a key={path} href={`#/fleet/${path}`} aria-current={path === section.path ? 'page' : undefined}>
            {title}
          </a>
        ))}
      </nav>
      <section.View />
    </Page>
  );
}

export function Fleet({ rest: [path = ''] }: { rest: string[] }) {
  const section = sections.find((candidate) => candidate.path === path);
  return <div class="fleet">{section ? <Section section={section} /> : path === 'new' ? <NewTask /> : <TaskPage key={path} id={path} />}</div>;
}
