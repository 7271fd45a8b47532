import { useState } from 'preact/hooks';
import { api, at } from '../api/client';
import type { Api } from '../api/types';
import { go } from '../console/route';
import { procedureName, variableLines } from '../fleet/format';
import { describeCron } from '../fleet/Repeat';
import { Badge } from '../ui/badges';
import { Button } from '../ui/Button';
import { Delete } from '../ui/dialogs';
import { count, moment, webAddress } from '../ui/format';
import { useAction, useLoad } from '../ui/hooks';
import { Card, Facts, Page } from '../ui/layout';
import { Loaded, Problem, Warning } from '../ui/states';
import { Plot } from './Plot';
import { awaits, type Check, describeValues, type Entry, onlyValue, stateOf, type Watch } from './types';

function History({ history }: { history: Entry[] }) {
  const [shown, setShown] = useState(20);
  return (
    <section class="stack">
      <h2>History</h2>
      <ul class="list history">
        {history.toReversed().slice(0, shown).map((entry) => (
          <li key={entry.first}>
            <div class="grow">
              {entry.values && <p class="reading">{describeValues(entry.values)}</p>}
              {entry.problem && <p class="bad">{entry.problem}</p>}
              <small>{entry.checks > 1 ? `${count(entry.checks, 'check')} since ${moment(entry.first)}` : moment(entry.first)}</small>
            </div>
            {entry.notice && <Badge tone="info">Notice</Badge>}
          </li>
        ))}
      </ul>
      {history.length > shown && (
        <div>
          <Button small kind="quiet" onClick={() => setShown(shown + 100)}>
            Show older ones
          </Button>
        </div>
      )}
    </section>
  );
}

function Setup({ watch }: { watch: Watch }) {
  const address = webAddress(watch.url);
  return (
    <Card title="What it does">
      <Facts
        facts={{
          Page: address && <a href={address.href} target="_blank" rel="noreferrer">{watch.url}</a>,
          Procedure: procedureName(watch.procedure),
          Variables: variableLines(watch.vars),
          Element: watch.read && <code>{watch.read}</code>,
          Pattern: watch.match && <code>{watch.match}</code>,
          Profile: watch.profile,
          Checks: watch.cron ? describeCron(watch.cron) : `Every ${watch.every ?? ''}`,
          Notifies: [watch.notify?.join(' and '), awaits(watch)].filter(Boolean).join(' '),
          'Last check': watch.checked && moment(watch.checked),
          'Next check': moment(watch.next),
        }}
      />
    </Card>
  );
}

function Details({ watch, history, limit }: Api['WatchHistory']) {
  const [tone, state] = stateOf(watch);
  const plotted = [...new Set(history.flatMap(({ numbers }) => Object.keys(numbers ?? {})))];
  const maxPlots = 4;
  return (
    <>
      <div class="row">
        <Badge tone={tone}>{state}</Badge>
        <span class="muted">Notifies {awaits(watch)}.</span>
      </div>
      <Problem error={watch.problem} />
      {plotted.slice(0, maxPlots).map((name) => (
        <Plot key={name} title={name === onlyValue ? 'Over time' : name} name={name} history={history} limit={name === watch.when?.value ? limit : undefined} />
      ))}
      {history.length > 0 && <History history={history} />}
      <Setup watch={watch} />
    </>
  );
}

function outcomeOf({ problem, changed, previous, notice }: Check): string {
  const found = problem ? 'The check failed.' : changed ? 'It has changed.' : previous ? 'Nothing has changed.' : 'That was its first reading.';
  return notice ? `${found} Notice for ${notice.to.join(' and ')}: ${notice.title}.` : found;
}

export function WatchPage({ name }: { name: string }) {
  const load = useLoad(() => api.get<Api['WatchHistory']>(at`/v1/watches/${name}`), [name], 5000);
  const [check, setCheck] = useState<Check>();
  const work = useAction();
  const checkNow = async () => {
    setCheck(undefined);
    setCheck(await api.post<Check>(at`/v1/watches/${name}/check`));
    load.reload();
  };
  const actions = load.data && (
    <>
      <Button icon="reload" busy={work.busy} onClick={() => work.run(checkNow)}>
        Check now
      </Button>
      <Delete what={name} consequence="It is no longer checked, and its history is deleted." onDelete={() => api.delete(at`/v1/watches/${name}`).then(() => go('#/watches'))} />
    </>
  );
  return (
    <Page title={name} back={['#/watches', 'Watches']} actions={actions}>
      <Problem error={work.error} />
      <p role="status" class={check ? 'note info' : 'unseen'}>
        {check && outcomeOf(check)}
      </p>
      {check?.warnings?.map((warning) => <Warning key={warning}>{warning}</Warning>)}
      <Loaded load={load}>{(loaded) => <Details {...loaded} />}</Loaded>
    </Page>
  );
}
