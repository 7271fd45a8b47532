import type { Api } from '../api/types';
import { count, sentence } from '../ui/format';
import { Icon, type IconName } from '../ui/Icon';
import { Warning } from '../ui/states';

type Criterion = Api['AgentCriterion'];
type Write = Api['AgentWrite'];
type Receipted = Pick<Api['AgentResult'], 'criteria' | 'writes' | 'unasked'>;

const marks: Record<NonNullable<Criterion['verdict']> | Write['state'], [tone: string, icon: IconName]> = {
  met: ['good', 'check'],
  unmet: ['bad', 'close'],
  unknown: ['warn', 'alert'],
  sent: ['good', 'check'],
  rejected: ['bad', 'close'],
  stopped: ['bad', 'shield'],
};

function Mark({ of }: { of?: keyof typeof marks }) {
  const [tone, icon] = of ? marks[of] : ['muted', 'circle' as const];
  return (
    <span class={tone}>
      <Icon name={icon} />
    </span>
  );
}

/** What must be true at the end, with the verdict on each once there is one. */
export function Criteria({ criteria, working }: { criteria: Criterion[]; working?: boolean }) {
  const judged = criteria.some((criterion) => criterion.verdict);
  const met = criteria.filter((criterion) => criterion.verdict === 'met').length;
  const title = !judged ? 'To be true at the end' : working ? `${met} of ${criteria.length} met at the last check` : 'What the judge found';
  return (
    <section class="receipt">
      <small>{title}</small>
      <ul class="steps">
        {criteria.map(({ text, verdict, reason, evidence }, i) => (
          <li key={i}>
            <Mark of={verdict} />
            <span class="grow">
              {text}
              {verdict && (verdict !== 'met' || !evidence) && <small>{reason}</small>}
              {evidence?.map(({ quote }, j) => <small key={j}><q>{quote}</q></small>)}
            </span>
            {verdict && <small>{sentence(verdict)}</small>}
          </li>
        ))}
      </ul>
    </section>
  );
}

function WriteLine({ write }: { write: Write }) {
  const fields = write.fields?.filter(({ value }) => value).map(({ name, value }) => `${name}: ${value}`);
  const state = write.state === 'unknown' ? 'Outcome unknown' : sentence(write.state);
  return (
    <li>
      <Mark of={write.state} />
      <span class="grow">
        {sentence(write.action)}
        <small class="clip" title={write.url}>{`${write.method} ${write.url}`}</small>
        {fields?.length ? <small class="fields">{fields.join(' · ')}</small> : null}
        {write.reason && <small>{sentence(write.reason)}</small>}
      </span>
      <small>{write.state === 'rejected' ? `${state} (${write.status})` : state}</small>
    </li>
  );
}

/** The criteria with their verdicts, each write that left or was stopped, and whatever was changed unasked. */
export function Receipt({ of: { criteria, writes, unasked } }: { of: Receipted }) {
  const stopped = writes?.filter((write) => write.state === 'stopped').length ?? 0;
  return (
    <>
      {criteria?.some((criterion) => criterion.verdict) && <Criteria criteria={criteria} />}
      {writes && (
        <details class="fold receipt" open={writes.length <= 3 || writes.some((write) => write.state !== 'sent')}>
          <summary>
            <Icon name="chevron" />
            {count(writes.length, 'write')}
            {stopped > 0 && `, ${stopped} stopped`}
          </summary>
          <ul class="steps">{writes.map((write, i) => <WriteLine key={i} write={write} />)}</ul>
        </details>
      )}
      {unasked?.map((change) => <Warning key={change}>{`Changed without being asked: ${change}`}</Warning>)}
    </>
  );
}
