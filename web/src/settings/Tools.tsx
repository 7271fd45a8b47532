import { api } from '../api/client';
import type { Api } from '../api/types';
import { Badge } from '../ui/badges';
import { forgetDraft, useDraft } from '../ui/drafts';
import { Field, Form } from '../ui/forms';
import { useLoad } from '../ui/hooks';
import { Card } from '../ui/layout';
import { Loaded, MessageText, Warnings } from '../ui/states';

const services = { none: 'None', serper: 'Serper', exa: 'Exa', brave: 'Brave', searxng: 'SearXNG' };

function SearchForm({ saved, onSaved }: { saved: Api['Search']; onSaved: () => void }) {
  const [service, setService] = useDraft<string>('search service', saved.service);
  const [url, setUrl] = useDraft('search address', saved.url ?? '');
  const [key, setKey, forgetKey] = useDraft(`search key ${service}`, '', { secret: true });
  const save = async () => {
    await api.put('/v1/settings/search?test=true', { service, key, url: service === 'searxng' ? url : service === saved.service ? saved.url : '' });
    forgetKey();
    forgetDraft('search service');
    forgetDraft('search address');
    onSaved();
  };
  return (
    <Form action={service === 'none' ? 'Save' : 'Test and save'} done="Saved." onSubmit={save}>
      <div class="columns">
        <Field label="Service" options={services} value={service} onInput={setService} />
        {service === 'searxng' ? (
          <Field label="Address" name="url" required value={url} onInput={setUrl} placeholder="http://localhost:8888" />
        ) : (
          service !== 'none' && <Field label="API key" name="key" type="password" value={key} onInput={setKey} placeholder={service === saved.service ? 'Keep the one that is set' : ''} />
        )}
      </div>
    </Form>
  );
}

export function Tools() {
  const tools = useLoad(() => api.get<Api['Tools']>('/v1/settings/tools'));
  const search = useLoad(() => api.get<Api['Search']>('/v1/settings/search'));
  const saved = () => {
    search.reload();
    tools.reload();
  };
  return (
    <>
      <Card title="Web search" about="With a search service, errand can research a question on its own.">
        <Loaded load={search}>{(settings) => <SearchForm saved={settings} onSaved={saved} />}</Loaded>
      </Card>
      <Card title="Tools besides the browser" about={<MessageText text="Google’s appear after `errand tools login google`, and your own are declared in `config.toml`." />}>
        <Loaded load={tools}>
          {({ tools, problems }) => (
            <>
              <Warnings texts={problems} />
              <ul class="list">
                {tools.map((tool) => (
                  <li key={tool.name}>
                    <div class="grow">
                      <span class="title">{tool.name}</span>
                      <small>{tool.description}</small>
                    </div>
                    {tool.read_only ? <Badge>Reads</Badge> : <Badge tone="warn">Writes</Badge>}
                  </li>
                ))}
              </ul>
            </>
          )}
        </Loaded>
      </Card>
    </>
  );
}
