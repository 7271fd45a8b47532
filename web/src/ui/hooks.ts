import { useCallback, useEffect, useRef, useState } from 'preact/hooks';
import { messageOf } from '../api/client';

export interface Load<T> {
  data?: T;
  error?: string;
  reload: () => void;
}

/** Loads when a dependency changes and, given `every` milliseconds, again and again while the page is visible. */
export function useLoad<T>(load: () => Promise<T>, dependencies: unknown[] = [], every = 0): Load<T> {
  const key = JSON.stringify(dependencies);
  const [state, setState] = useState<{ key: string; data?: T; error?: string }>({ key });
  const [attempt, setAttempt] = useState(0);
  useEffect(() => {
    let wanted = true;
    let timer: number | undefined;
    const later = () => {
      if (wanted && every) timer = setTimeout(() => (document.hidden ? later() : run()), every);
    };
    const run = () =>
      void load()
        .then(
          (data) => wanted && setState({ key, data }),
          (error: unknown) => wanted && setState((old) => ({ key, data: old.key === key ? old.data : undefined, error: messageOf(error) })),
        )
        .then(later);
    run();
    return () => {
      wanted = false;
      clearTimeout(timer);
    };
  }, [key, attempt, every]);
  const reload = useCallback(() => setAttempt((n) => n + 1), []);
  return state.key === key ? { data: state.data, error: state.error, reload } : { reload };
}

export interface Action {
  busy: boolean;
  error?: string;
  /** Resolves to whether the work succeeded. A second call while one runs does nothing. */
  run: (work: () => Promise<unknown>) => Promise<boolean>;
}

export function useAction(): Action {
  const [state, setState] = useState<{ busy: boolean; error?: string }>({ busy: false });
  const running = useRef(false);
  const run = async (work: () => Promise<unknown>) => {
    if (running.current) return false;
    running.current = true;
    setState({ busy: true });
    const error = await work().then(() => undefined, messageOf);
    running.current = false;
    setState({ busy: false, error });
    return error === undefined;
  };
  return { ...state, run };
}

const armingTime = 500;

/** Is false for a moment after a component appears. A click in that time was meant for whatever stood there before. */
export function useArmed(): boolean {
  const [armed, setArmed] = useState(false);
  useEffect(() => {
    const timer = setTimeout(() => setArmed(true), armingTime);
    return () => clearTimeout(timer);
  }, []);
  return armed;
}

/** Follows a value once it has stayed the same for some milliseconds. */
export function useDebounced<T>(value: T, millis: number): T {
  const [settled, settle] = useState(value);
  useEffect(() => {
    const timer = setTimeout(() => settle(value), millis);
    return () => clearTimeout(timer);
  }, [value]);
  return settled;
}
