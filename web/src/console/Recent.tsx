import { at } from '../api/client';
import { useHistory } from '../chat/History';

export function Recent({ current }: { current?: string }) {
  const recent = useHistory().data?.slice(0, 20);
  if (!recent?.length) return null;
  return (
    <nav class="recent" aria-label="Recent conversations">
      <small>Recent</small>
      {recent.map(({ id, title, state }) => (
        <a key={id} href={at`#/chat/${id}`} aria-current={id === current ? 'true' : undefined}>
          <span class="grow clip">{title}</span>
          {state !== 'idle' && <span class={state === 'asking' ? 'dot warn' : 'dot good'} role="img" aria-label={state === 'asking' ? 'Needs you' : 'Running'} />}
        </a>
      ))}
    </nav>
  );
}
