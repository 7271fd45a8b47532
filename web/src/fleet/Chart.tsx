import { useChartCursor } from '../ui/chartCursor';

export interface Column {
  /** When it begins, for the axis. */
  label: string;
  /** Says its figures in words. */
  reading: string;
  /** One for each series, stacked from the bottom. */
  parts: number[];
}

interface ChartProps {
  title: string;
  /** Names and CSS classes. */
  series: [string, string][];
  columns: Column[];
  format: (value: number) => string;
  target?: number;
}

const sum = (values: number[]) => values.reduce((total, value) => total + value, 0);

/** Stacked columns over time. Pointing at one, or the arrow keys, read out its figures. */
export function Chart({ title, series, columns, format, target }: ChartProps) {
  const highest = Math.max(...columns.map((column) => sum(column.parts)));
  // A target far above the data would flatten it.
  const line = target !== undefined && target <= highest * 3 ? target : undefined;
  const top = Math.max(highest, line ?? 0) || 1;
  const y = (value: number) => 100 - (100 * value) / top;
  const { index, chosen, choose, sliderProps } = useChartCursor(columns.length);
  const shown = columns[index];
  const reading = shown ? `${shown.label}: ${shown.reading}` : '';
  return (
    <figure class="card chart">
      <figcaption class="row spread">
        <h2>{title}</h2>
        <span class="row">
          {series.map(([name, tone]) => (
            <small key={name} class={`key ${tone}`}>
              {name}
            </small>
          ))}
          {line !== undefined && <small class="key target">target</small>}
        </span>
      </figcaption>
      <small class="row spread">
        <span>{highest > 0 && format(top)}</span>
        <span>{chosen !== undefined && reading}</span>
      </small>
      <div {...sliderProps} aria-label={title} aria-valuetext={reading}>
        <svg viewBox={`0 0 ${columns.length} 100`} preserveAspectRatio="none" aria-hidden="true">
          {columns.map(({ parts }, i) => (
            <g key={i} onPointerEnter={() => choose(i)}>
              <rect class={i === chosen ? 'lane chosen' : 'lane'} x={i} width={1} height={100} />
              {parts.map((part, n) => (
                <rect key={n} class={series[n]?.[1]} x={i + 0.12} width={0.76} y={y(sum(parts.slice(0, n + 1)))} height={100 - y(part)} />
              ))}
            </g>
          ))}
          {line !== undefined && <line x2={columns.length} y1={y(line)} y2={y(line)} />}
        </svg>
      </div>
      <small class="row spread">
        <span>{columns[0]?.label}</span>
        <span>now</span>
      </small>
    </figure>
  );
}
