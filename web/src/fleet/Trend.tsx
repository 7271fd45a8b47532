import { useEffect, useState } from 'preact/hooks';
import { api, at } from '../api/client';
import { Badge } from '../ui/badges';
import { dollars, duration } from '../ui/format';
import { Choice } from '../ui/forms';
import { useLoad } from '../ui/hooks';
import { Stats } from '../ui/layout';
import { Loaded } from '../ui/states';
import { Chart } from './Chart';
import type { Figures, Report, Tally } from './types';

const ended = (tally: Tally) => tally.succeeded + tally.rejected + tally.failed;
/** Rounds down, so that a miss never looks like the target. */
const percent = (share: number) => `${Math.floor(share * 1000 + 1e-9) / 10}%`;

function Period({ figures, targets, days }: { figures: Figures; targets: Report['targets']; days: boolean }) {
  const against = (key: string, value: string | number, target: string) => (
    <>
      {value} {figures.missed.includes(key) && <Badge tone="bad">Missed</Badge>}
      <small>{target}</small>
    </>
  );
  const label = (time: string) => new Date(time).toLocaleString(undefined, { hour: 'numeric', minute: '2-digit', ...(days && { day: 'numeric', month: 'short' }) });
  const any = ended(figures) > 0;
  return (
    <>
      <Stats
        figures={{
          Success: against('success', any ? percent(figures.success) : '–', `at least ${percent(targets.success)}`),
          Verified: any ? `${figures.verified} of ${figures.succeeded}` : '–',
          p95: against('p95', any ? duration(figures.p95_ms) : '–', `at most ${duration(targets.p95_ms)}`),
          'Escalations in a day': against('escalations_a_day', figures.escalations.busiest_day, `at most ${targets.escalations_a_day}`),
          ...(targets.p95_ratio && {
            [`p95 against ${targets.p95_baseline ?? ''}`]: against('p95_ratio', figures.p95_ratio ? `${Math.ceil(figures.p95_ratio * 100 - 1e-9) / 100}×` : '–', `at most ${targets.p95_ratio}×`),
          }),
          ...(targets.relogins_a_week === undefined
            ? { 'Re-logins': figures.relogins }
            : { 'Re-logins in a week': against('relogins_a_week', figures.relogins_busiest_week, `at most ${targets.relogins_a_week}`) }),
          Cost: dollars(figures.cost_usd),
        }}
      />
      {any ? (
        <div class="charts">
          <Chart
            title="Outcomes"
            series={[['succeeded', 'fine'], ['failed or rejected', 'wrong']]}
            format={(n) => n.toLocaleString('en')}
            columns={figures.series.map((point) => ({
              label: label(point.from),
              reading: ended(point) ? `${percent(point.succeeded / ended(point))} of ${ended(point)}` : 'none',
              parts: [point.succeeded, point.failed + point.rejected],
            }))}
          />
          <Chart
            title="Latency"
            series={[['p50', 'usual'], ['p95', 'slow']]}
            format={duration}
            target={targets.p95_ms}
            columns={figures.series.map((point) => ({
              label: label(point.from),
              reading: ended(point) ? `p50 ${duration(point.p50_ms)}, p95 ${duration(point.p95_ms)}` : 'none',
              parts: [point.p50_ms, point.p95_ms - point.p50_ms],
            }))}
          />
        </div>
      ) : (
        <p class="muted">No task ended in this period.</p>
      )}
    </>
  );
}

/** A period against the targets. `version` loads it anew. */
export function Trend({ pools, version }: { pools: string[]; version: number }) {
  const [since, setSince] = useState('24h');
  const [pool, setPool] = useState('');
  const report = useLoad(() => api.get<Report>(at`/v1/fleet/report?since=${since}&pool=${pool}`), [since, pool], 30_000);
  useEffect(() => void (version && report.reload()), [version]);
  return (
    <section class="stack trend">
      <div class="row">
        <h2 class="grow">Against the targets</h2>
        {pools.length > 1 && <Choice label="Pool" value={pool} onChange={setPool} options={[['', 'All pools'], ...pools.map((name): [string, string] => [name, name])]} />}
        <Choice label="Period" value={since} onChange={setSince} options={[['1h', 'Hour'], ['24h', 'Day'], ['7d', 'Week'], ['30d', 'Month']]} />
      </div>
      <Loaded load={report}>{({ pools: [figures], targets }) => figures && <Period figures={figures} targets={targets} days={since !== '1h'} />}</Loaded>
    </section>
  );
}
