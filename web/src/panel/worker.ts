import { ask, type Daemon, type Failure } from '../../../extension/src/messages';
import { connect } from '../api/client';

function unlessFailed<T extends object>(reply: T | Failure): T {
  if ('error' in reply) throw new Error(reply.error);
  return reply;
}

let daemon: Daemon | undefined;
let finding: Promise<Daemon> | undefined;

/** Asks the service worker for the daemon, which its native host starts if none runs. */
export function findDaemon(): Promise<Daemon> {
  finding ??= ask({ type: 'daemon' })
    .then(unlessFailed<Daemon>)
    .then((found) => {
      connect((daemon = found), () => findDaemon().catch(() => undefined));
      return found;
    })
    .finally(() => (finding = undefined));
  return finding;
}

/** Lets the agent work in a tab. */
export const give = (tabId: number) => ask({ type: 'give', tabId }).then(unlessFailed);

export const checkFree = (tabId: number) => ask({ type: 'free', tabId }).then(unlessFailed);

/** Has the toolbar's badge tell when a chat waits for the person, also once the panel is closed. */
export const watch = async (conversation: string) => daemon && ask({ type: 'watch', conversation, daemon });

export const unwatch = (conversation: string) => ask({ type: 'unwatch', conversation });

export function openConsole(path: string) {
  if (daemon) void chrome.tabs.create({ url: `${daemon.url}/#${new URLSearchParams({ token: daemon.token, to: path })}` });
}
