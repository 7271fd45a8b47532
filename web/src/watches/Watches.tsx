import { api, at } from '../api/client';
import type { Api } from '../api/types';
import { Badge } from '../ui/badges';
import { ago } from '../ui/format';
import { useLoad } from '../ui/hooks';
import { Icon } from '../ui/Icon';
import { Page } from '../ui/layout';
import { Empty, Loaded, MessageText, Warning } from '../ui/states';
import { NewWatch } from './NewWatch';
import { awaits, describeValues, stateOf, type Watch } from './types';
import { WatchPage } from './WatchPage';

/** No watch can have this name. */
const newWatch = '+new';

function Row({ watch }: { watch: Watch }) {
  const [tone, state] = stateOf(watch);
  return (
    <li>
      <div class="grow">
        <a class="title clip" href={at`#/watches/${watch.name}`}>
          {watch.name}
        </a>
        <p class="clip">{describeValues(watch.values)}</p>
        <small class="clip">{[watch.site, awaits(watch), watch.checked && `checked ${ago(watch.checked)}`].filter(Boolean).join(' · ')}</small>
      </div>
      <Badge tone={tone}>{state}</Badge>
    </li>
  );
}

function List({ watches, served }: Api['Watches']) {
  if (watches.length === 0) {
    return (
      <Empty icon="eye" title="No watches yet">
        Choose “New watch”, or say in a chat: “Tell me when the kettle on this page costs less than 25”, with the page’s address.
      </Empty>
    );
  }
  return (
    <>
      {!served && (
        <Warning>
          <MessageText text="Nothing is making the scheduled checks. `errand serve` does, for as long as it runs." />
        </Warning>
      )}
      <ul class="list">
        {watches.map((watch) => (
          <Row key={watch.name} watch={watch} />
        ))}
      </ul>
    </>
  );
}

function Overview() {
  const load = useLoad(() => api.get<Api['Watches']>('/v1/watches'), [], 5000);
  const add = (
    <a class="button primary" href={`#/watches/${newWatch}`}>
      <Icon name="plus" />
      New watch
    </a>
  );
  return (
    <Page title="Watches" about="Pages that errand keeps checking, with no model. It tells you when they change." actions={add}>
      <Loaded load={load}>{(loaded) => <List {...loaded} />}</Loaded>
    </Page>
  );
}

export function Watches({ rest: [name] }: { rest: string[] }) {
  return <div class="narrow watches">{!name ? <Overview /> : name === newWatch ? <NewWatch /> : <WatchPage key={name} name={name} />}</div>;
}
