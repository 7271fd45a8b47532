import { useEffect, useRef, useState } from 'preact/hooks';
import { api, at } from '../api/client';
import type { Api } from '../api/types';
import { go } from '../console/route';
import { Badge, type Tone } from '../ui/badges';
import { Button } from '../ui/Button';
import { Confirm } from '../ui/dialogs';
import { ago, count, webAddress } from '../ui/format';
import { useAction, useLoad } from '../ui/hooks';
import { Icon } from '../ui/Icon';
import { Page } from '../ui/layout';
import { Empty, Loaded, Problem } from '../ui/states';
import { LiveView } from './LiveView';

export const useBrowsers = () => useLoad(() => api.get<Api['Browser'][]>('/v1/browsers'), [], 3000);

type Browser = Api['Browser'];

const states: Record<Browser['state'], [Tone, string]> = {
  working: ['info', 'Working'],
  asking: ['warn', 'Needs you'],
  paused: ['warn', 'Paused'],
  person: ['warn', 'Taken over'],
  idle: ['plain', 'Idle'],
};

/** Only an idle browser closes without a question. */
function Close({ browser: { name, title, state }, onClosed }: { browser: Browser; onClosed: () => void }) {
  const [asking, setAsking] = useState(false);
  const closing = useAction();
  const close = () => api.delete(at`/v1/browsers/${name}`).then(onClosed);
  return (
    <>
      <Problem error={closing.error} />
      <Button kind="quiet" small icon="close" label={`Close the browser of: ${title}`} busy={closing.busy} onClick={() => (state === 'idle' ? closing.run(close) : setAsking(true))} />
      {asking && (
        <Confirm title="Close this browser?" action="Close it" onConfirm={close} onClose={() => setAsking(false)}>
          Its task is stopped, and whatever is unsent in its pages is lost. The conversation stays.
        </Confirm>
      )}
    </>
  );
}

function Row({ browser, onClosed }: { browser: Browser; onClosed: () => void }) {
  const [tone, state] = states[browser.state];
  const page = webAddress(browser.url);
  return (
    <li>
      <Icon name="browser" />
      <div class="grow">
        <a class="title clip" href={at`#/browsers/${browser.name}`}>{browser.title}</a>
        <small class="clip">{page ? page.host + page.pathname.replace(/\/$/, '') + page.search : 'No page yet'}</small>
        <div class="row">
          {(browser.conversation || browser.state !== 'idle') && <Badge tone={tone}>{state}</Badge>}
          <small>{[`Opened ${ago(browser.opened)}`, browser.tabs > 1 && count(browser.tabs, 'tab')].filter(Boolean).join(' · ')}</small>
        </div>
      </div>
      {browser.conversation && <Close browser={browser} onClosed={onClosed} />}
    </li>
  );
}

export function BrowsersPage({ rest: [name] }: { rest: string[] }) {
  const load = useBrowsers();
  const shown = load.data?.find((browser) => browser.name === name);
  // A browser with no conversation is a fleet slot's. It closes when the sign-in ends, and the Fleet page shows how that went.
  const slot = useRef<string | undefined>(undefined);
  useEffect(() => {
    if (shown) slot.current = shown.conversation ? undefined : name;
    else if (name && slot.current === name) go(name.startsWith('recording-') ? at`#/procedures/recording/${name}` : '#/fleet');
  }, [shown, name]);
  if (name) {
    const actions = shown?.conversation && (
      <>
        <a class="button" href={at`#/chat/${shown.conversation}`}>Open its chat</a>
        <Close browser={shown} onClosed={() => go('#/browsers')} />
      </>
    );
    return (
      <Page title={shown?.title ?? 'Browser'} back={['#/browsers', 'Browsers']} actions={actions}>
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
              {all.map((browser) => <Row key={browser.name} browser={browser} onClosed={load.reload} />)}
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
