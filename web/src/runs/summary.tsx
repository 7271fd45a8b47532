// What the list of runs and a run's own page both say of it.

import type { Api } from '../api/types';
import { stepName } from '../chat/Activity';
import { QuotesCheckedBadge, VerifiedBadge } from '../ui/badges';

type Run = Api['TraceInfo'];

const kinds: Record<string, string> = { run: 'Task', ask: 'Question' };

export const kindOf = (run: Run) => kinds[run.command] ?? stepName(run.command);

export const statusOf = (run: Run) => run.status ?? 'running';

/** Says what has checked a run that is done. */
export function CheckBadge({ run }: { run: Run }) {
  if (run.status !== 'done') return null;
  return run.command === 'ask' ? <QuotesCheckedBadge /> : <VerifiedBadge verified={run.verified} />;
}
