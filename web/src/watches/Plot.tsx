import { useChartCursor } from '../ui/chartCursor';
import { moment } from '../ui/format';
import type { Entry } from './types';

interface PlotProps {
  title: string;
  /** The name of the value. */
  name: string;
  history: Entry[];
  limit?: number;
}

/** Thousands are parted by a space, which no reader takes for a decimal mark. */
const format = (value: number) => value.toLocaleString('en', { maximumFractionDigits: 6 }).replaceAll(',', '\u202f');

/** A short time for the axis. The caption names the zone. */
const tick = (time: number) => new Date(time).toLocaleString(undefined, { month: 'short', day: 'numeric', hour: '2-digit', minute: '2-digit', hourCycle: 'h23' });

/** One value over time, as steps. Where it could not be read, the line has a gap. Pointing, or the arrow keys, read out a step. */
export function Plot({ title, name, history, limit }: PlotProps) {
  const steps = history.flatMap((entry, i) => {
    const value = entry.numbers?.[name];
    const next = history[i + 1];
    return value === undefined ? [] : [{ value, entry, from: Date.parse(entry.first), to: Date.parse(next?.first ?? entry.last), next: next?.numbers?.[name] }];
  });
  const { index, choose, sliderProps } = useChartCursor(steps.length);
  const shown = steps[index];
  if (!shown) return null;

  const start = steps[0]?.from ?? 0;
  const end = Date.parse(history.at(-1)?.last ?? '');
  const levels = [...steps.map(({ value }) => value), ...(limit === undefined ? [] : [limit])];
  const [low, high] = [Math.min(...levels), Math.max(...levels)];
  // Both are in percent.
  const x = (time: number) => (end > start ? (100 * (time - start)) / (end - start) : 50);
  const y = (value: number) => (high > low ? (100 * (high - value)) / (high - low) : 50);
  const line = steps.map(({ value, from, to, next }) => `M${x(from)} ${y(value)}H${x(to)}V${y(next ?? value)}`).join('');
  const reading = `${String(shown.entry.values?.[name])} since ${moment(shown.from)}`;

  const point = (event: PointerEvent & { currentTarget: HTMLElement }) => {
    const box = event.currentTarget.getBoundingClientRect();
    const slack = 6; // pixels, so that a point at the very end can be reached
    const at = (100 * (event.clientX + slack - box.left)) / box.width;
    choose(Math.max(0, steps.findLastIndex(({ from }) => x(from) <= at)));
  };
  return (
    <figure class="card plot">
      <figcaption class="row spread">
        <h2>{title}</h2>
        <small class="clip">{reading}</small>
      </figcaption>
      <div class="scale" aria-hidden="true">
        <small>{format(high)}</small>
        {high > low && <small>{format(low)}</small>}
      </div>
      <div {...sliderProps} aria-label={title} aria-valuetext={reading} onPointerMove={point}>
        <svg aria-hidden="true">
          <svg viewBox="0 0 100 100" preserveAspectRatio="none">
            {limit !== undefined && <line x2={100} y1={y(limit)} y2={y(limit)} />}
            <path d={line} />
          </svg>
          {steps.map((step) => {
            const notified = Boolean(step.entry.notice);
            const marked = notified || step === shown || steps.length <= 40;
            return marked && <circle key={step.entry.first} class={notified ? 'notified' : undefined} cx={`${x(step.from)}%`} cy={`${y(step.value)}%`} r={step === shown ? 5 : 3.5} />;
          })}
        </svg>
      </div>
      <small class="row spread">
        <span>{tick(start)}</span>
        {end > start && <span>{tick(end)}</span>}
      </small>
      <span class="row">
        {limit !== undefined && <small class="key target">limit, {format(limit)}</small>}
        {steps.some(({ entry }) => entry.notice) && <small class="key notified">notice</small>}
      </span>
    </figure>
  );
}
