import { useState } from 'preact/hooks';
import { api, at } from '../api/client';
import type { Api } from '../api/types';
import { Badge } from '../ui/badges';
import { Confirm, Delete } from '../ui/dialogs';
import { useDraft } from '../ui/drafts';
import { Choice, Field, FieldError, Form } from '../ui/forms';
import { useLoad } from '../ui/hooks';
import { Icon } from '../ui/Icon';
import { Card } from '../ui/layout';
import { Loaded, MessageText } from '../ui/states';
import { checkName, isNameInUse } from './names';

export function Sites() {
  const load = useLoad(() => api.get<Api['Sites']>('/v1/settings/sites'));
  const [site, setSite] = useDraft('site', '');
  const add = async () => {
    // A browser would take these for a part of the request's own path.
    if (/^[./]+$/.test(site.trim())) throw new FieldError('site', 'Give one host, like example.com or *.example.com.');
    await api.put(at`/v1/settings/sites/${site.trim()}`);
    setSite('');
    load.reload();
  };
  return (
    <Card title="Trusted sites" about="errand clicks and types on these without asking. Anywhere else, it asks first.">
      <Loaded load={load}>
        {({ trusted, configured, denied }) =>
          trusted.length + configured.length + denied.length ? (
            <ul class="list">
              {[...trusted, ...configured, ...denied].map((entry, i) => (
                <li key={i}>
                  <Icon name={entry.startsWith('tool:') ? 'plug' : 'globe'} />
                  <span class="title grow">{entry}</span>
                  {i >= trusted.length + configured.length && <Badge tone="bad">Never visited</Badge>}
                  {i >= trusted.length ? (
                    <Badge>config.toml</Badge>
                  ) : (
                    <Delete what={entry} consequence="From its next run on, errand asks before it acts there." onDelete={() => api.delete(at`/v1/settings/sites/${entry}`).then(load.reload)} />
                  )}
                </li>
              ))}
            </ul>
          ) : (
            <p class="none">No site is trusted yet.</p>
          )
        }
      </Loaded>
      <Form action="Trust" onSubmit={add}>
        <Field label="Site" name="site" required value={site} onInput={setSite} placeholder="example.com or *.example.com" />
      </Form>
    </Card>
  );
}

const places = { keyring: 'In the keyring', file: 'In a private file', environment: 'From the environment' };

export function Secrets() {
  const load = useLoad(() => api.get<Api['Secret'][]>('/v1/settings/secrets'));
  const [draft, setDraft, forgetDraft] = useDraft('secret', { name: '', hosts: '', kind: 'plain' });
  const [value, setValue, forgetValue] = useDraft('secret value', '', { secret: true });
  const [replacing, setReplacing] = useState(false);
  const set = (field: keyof typeof draft) => (text: string) => setDraft((old) => ({ ...old, [field]: text }));
  const name = draft.name.trim();
  const save = async (onlyNew: boolean) => {
    await api.put(at`/v1/settings/secrets/${name}?new=${String(onlyNew)}`, { value, hosts: draft.hosts.split(/[\s,;]+/).filter(Boolean), totp: draft.kind === 'totp' });
    forgetDraft();
    forgetValue();
    load.reload();
  };
  const add = async () => {
    checkName(name, /^\w+$/, 'letters, digits and _, like SHOP_PASSWORD');
    return save(true).catch((error: unknown) => {
      if (!isNameInUse(error)) throw error;
      setReplacing(true);
      return false;
    });
  };
  return (
    <>
      <Card title="Secrets" about={<MessageText text="A model writes `{{secret.NAME}}` and never sees the value, which is typed only on the sites that you name." />}>
        <Loaded load={load}>
          {(secrets) =>
            secrets.length ? (
              <ul class="list">
                {secrets.map(({ name, hosts, totp, place }) => (
                  <li key={name + place}>
                    <Icon name="key" />
                    <div class="grow">
                      <span class="title">{name}</span>
                      <small>{[hosts.join(', '), totp && 'One-time codes', places[place]].filter(Boolean).join(' · ')}</small>
                    </div>
                    {place !== 'environment' && <Delete what={name} consequence="Its value goes for good." onDelete={() => api.delete(at`/v1/settings/secrets/${name}`).then(load.reload)} />}
                  </li>
                ))}
              </ul>
            ) : (
              <p class="none">No secret is stored.</p>
            )
          }
        </Loaded>
      </Card>
      <Card title="Add or replace a secret">
        <Form action="Save" done="Saved." onSubmit={add}>
          <Choice label="Kind" value={draft.kind} onChange={set('kind')} options={[['plain', 'Password'], ['totp', 'Authenticator key']]} />
          <div class="columns">
            <Field label="Name" name="name" required value={draft.name} onInput={set('name')} placeholder="SHOP_PASSWORD" />
            <Field label="Sites" name="hosts" required value={draft.hosts} onInput={set('hosts')} placeholder="shop.example.com" />
          </div>
          <Field label="Value" name="value" type="password" required value={value} onInput={setValue} />
        </Form>
        {replacing && (
          <Confirm title={`Replace ${name.toUpperCase()}?`} action="Replace" onConfirm={() => save(false)} onClose={() => setReplacing(false)}>
            There is a secret of that name already. Its value goes for good.
          </Confirm>
        )}
      </Card>
    </>
  );
}
