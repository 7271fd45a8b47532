import { useState } from 'preact/hooks';

/** Which of a chart's points is read out: the one that is pointed at or reached with the arrow keys, or else the last. */
export function useChartCursor(points: number) {
  const [chosen, choose] = useState<number>();
  const last = points - 1;
  const index = chosen ?? last;
  const onKeyDown = (event: KeyboardEvent) => {
    const by = { ArrowLeft: -1, ArrowRight: 1 }[event.key];
    if (by) choose(Math.min(last, Math.max(0, index + by)));
  };
  const reset = () => choose(undefined);
  const sliderProps = {
    role: 'slider' as const,
    tabIndex: 0,
    'aria-valuemin': 0,
    'aria-valuemax': last,
    'aria-valuenow': index,
    onKeyDown,
    onBlur: reset,
    onPointerLeave: reset,
  };
  return { index, chosen, choose, sliderProps };
}
