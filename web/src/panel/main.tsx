import { render } from 'preact';
import { useLoad } from '../ui/hooks';
import { Logo } from '../ui/Icon';
import { Loading, Problem } from '../ui/states';
import { followTheme } from '../ui/theme';
import { Panel } from './Panel';
import { findDaemon } from './worker';

/** A window's panel comes back to its conversation, which may have gone on while it was closed. */
async function start() {
  const [, { id = -1 }] = await Promise.all([findDaemon(), chrome.windows.getCurrent()]);
  const key = `conversation-${id}`;
  const resumed = (await chrome.storage.session.get(key))[key] as string | undefined;
  return { windowId: id, resumed: resumed || undefined, onOpen: (opened = '') => void chrome.storage.session.set({ [key]: opened }) };
}

function Start() {
  const { data, error, reload } = useLoad(start);
  if (data) return <Panel {...data} />;
  return (
    <main>
      <div class="gate stack">
        <Logo />
        <h1>{error ? 'errand can’t be reached' : 'Starting errand…'}</h1>
        {error ? <Problem error={error} retry={reload} /> : <Loading />}
        {error && <p class="muted">The panel needs the errand program on this computer. In a terminal, <code>errand doctor</code> says what is wrong.</p>}
      </div>
    </main>
  );
}

followTheme();
render(<Start />, document.body);
