import { useEffect, useState } from 'preact/hooks';

function decode(part: string): string {
  try {
    return decodeURIComponent(part);
  } catch {
    return part;
  }
}

const current = () => location.hash.replace(/^#\/?/, '').split('/').filter(Boolean).map(decode);

/** The parts of the address after #/, such as ['runs', '20270301-…']. */
export function useRoute(): string[] {
  const [route, setRoute] = useState(current);
  useEffect(() => {
    const changed = () => setRoute(current());
    changed();
    addEventListener('hashchange', changed);
    return () => removeEventListener('hashchange', changed);
  }, []);
  return route;
}

export function go(hash: string) {
  location.hash = hash;
}
