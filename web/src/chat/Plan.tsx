import type { Api } from '../api/types';

/** A long job's plan, and how far it has got. */
export function Plan({ plan: { text, done, total } }: { plan: Api['AgentPlan'] }) {
  return (
    <div class="plan stack" role="group" aria-label="Plan">
      {total > 0 && (
        <div class="row">
          <progress class="grow" aria-label="Progress" value={done} max={total} />
          <small>{`${done} of ${total}`}</small>
        </div>
      )}
      {text && <p class="muted">{text}</p>}
    </div>
  );
}
