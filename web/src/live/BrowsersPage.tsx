import { useEffect, useRef } from 'preact/hooks';
import { api, at } from '../api/client';
import type { Api } from '../api/types';
import { go } from '../console/route';
import { useLoad } from '../ui/hooks';
import { Icon } from '../ui/Icon';
import { Page } from '../ui/layout';
import { Empty, Loaded } from '../ui/states';
import { LiveView } from './LiveView';

export const useBrowsers = () => useLoad(() => api.get<Api['Browser'][]>('/v1/browsers'), [], 3000);

export function BrowsersPage({ rest: [name] }: { rest: string[] }) {
  const load = useBrowsers();
  const shown = load.data?.find((browser) => browser.name === name);
  // A browser with no conversation is a fleet slot's. It closes when the sign-in ends, and the Fleet page shows how that went.
  const slot = useRef<string | undefined>(undefined);
  useEffect(() => {
    if (shown) slot.current = shown.conversation ? undefined : name;
    else if (name && slot.current === name) go('#/fleet');
  }, [shown, name]);
  if (name) {
    const chat = shown?.conversation && <a class="button" href={at`#/chat/${shown.conversation}`}>Open its chat</a>;
    return (
      <Page title={shown?.title ?? 'Browser'} back={['#/browsers', 'Browsers']} actions={chat}>
        <Loaded load={load}>{() => (shown ? <LiveView key={name} name={name} /> : <Empty icon="browser" title="This browser is closed">It appears here if it opens again.</Empty>)}</Loaded>
      </Page>
    );
  }
  return (
    <Page title="Browsers" about="Watch errand work, pause it, or take over for a login or a CAPTCHA.">
      <Loaded load={load}>
        {(all) =>
          all.length ? (
            <ul class="list">
              {all.map((browser) => (
                <li key={browser.name}>
                  <Icon name="browser" />
                  <a class="title grow clip" href={at`#/browsers/${browser.name}`}>{browser.title}</a>
                  <Icon name="chevron" />
                </li>
              ))}
            </ul>
          ) : (
            <Empty icon="browser" title="No browser is open">
              <p>One starts when a task needs it.</p>
              <a class="button primary" href="#/chat">Give a task</a>
            </Empty>
          )
        }
      </Loaded>
    </Page>
  );
}
