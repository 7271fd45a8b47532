import type { ComponentChildren } from 'preact';
import { api, at } from '../api/client';
import { Button } from '../ui/Button';
import { useAction, useArmed } from '../ui/hooks';
import { Problem } from '../ui/states';

interface PostButtonProps {
  path: string;
  body?: unknown;
  label?: string;
  onDone: () => void;
  children: ComponentChildren;
}

/** A row stays for this many milliseconds after its button has acted, so that a slow second click doesn't meet the next row. */
const linger = 400;

/** A button that posts, and shows its own failure. It takes no click at first, since another may just have stood in its place. */
export function PostButton({ path, body, label, onDone, children }: PostButtonProps) {
  const work = useAction();
  const armed = useArmed();
  const post = async () => {
    await api.post(path, body);
    await new Promise((resolve) => setTimeout(resolve, linger));
    onDone();
  };
  return (
    <>
      <Button small label={label} busy={work.busy} disabled={!armed} onClick={() => work.run(post)}>
        {children}
      </Button>
      <Problem error={work.error} />
    </>
  );
}

interface TaskActionProps {
  task: { id: number; state_id?: string };
  verb: 'accept' | 'reject' | 'retry' | 'cancel';
  text: string;
  onDone: () => void;
}

/** A button for a task as it is shown. The server does nothing if the task has changed since. */
export function TaskAction({ task, verb, text, onDone }: TaskActionProps) {
  return (
    <PostButton path={at`/v1/fleet/tasks/${task.id}/${verb}`} body={{ state_id: task.state_id }} label={`${text} task ${task.id}`} onDone={onDone}>
      {text}
    </PostButton>
  );
}
