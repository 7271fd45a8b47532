import { useState } from 'preact/hooks';
import { api, at } from '../api/client';
import type { Api } from '../api/types';
import { Delete, Field, Form } from '../ui/controls';
import { useLoad } from '../ui/hooks';
import { Icon } from '../ui/Icon';
import { Card } from '../ui/layout';
import { Badge, Loaded, Warning, Words } from '../ui/states';

const services = { none: 'None', serper: 'Serper', exa: 'Exa', brave: 'Brave', searxng: 'SearXNG' };

function SearchForm({ saved, onSaved }: { saved: Api['Search']; onSaved: () => void }) {
  const [service, setService] = useState<string>(saved.service);
  const [key, setKey] = useState('');
  const [url, setUrl] = useState(saved.url ?? '');
  const search = { service, key, url: service === 'searxng' || service === saved.service ? url : '' };
  return (
    <Form action="Save" done="Saved." onSubmit={() => api.put('/v1/settings/search', search).then(onSaved)}>
      <div class="columns">
        <Field label="Service" options={services} value={service} onInput={setService} />
        {service === 'searxng' ? (
          <Field label="Address" required value={url} onInput={setUrl} placeholder="http://localhost:8888" />
        ) : (
          service !== 'none' && <Field label="API key" type="password" value={key} onInput={setKey} placeholder={service === saved.service ? 'Keep the one that is set' : ''} />
        )}
      </div>
    </Form>
  );
}

export function Tools() {
  const tools = useLoad(() => api.get<Api['Tools']>('/v1/settings/tools'));
  const search = useLoad(() => api.get<Api['Search']>('/v1/settings/search'));
  return (
    <>
      <Card title="Web search" about="With a search service, errand can research a question on its own.">
        <Loaded load={search}>{(saved) => <SearchForm saved={saved} onSaved={tools.reload} />}</Loaded>
      </Card>
      <Card title="Tools besides the browser" about={<Words text="Google’s appear after `errand tools login google`, and your own are declared in `config.toml`." />}>
        <Loaded load={tools}>
          {({ tools, problems }) => (
            <>
              {problems.map((problem) => <Warning key={problem}><Words text={problem} /></Warning>)}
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

function serverOf(where: string, lines: string): Api['NewMCPServer'] {
  const pairs = lines.split('\n').filter((line) => line.trim()).map((line) => {
    const [, name, value] = /^\s*([\w-]+)\s*[:=]\s*(.*?)\s*$/.exec(line) ?? [];
    if (!name) throw new Error('Write each line like NAME=value.');
    return [name, value ?? ''] as const;
  });
  if (/^https?:\/\//i.test(where)) return { url: where, headers: Object.fromEntries(pairs) };
  const [command, ...args] = Array.from(where.matchAll(/"([^"]*)"|'([^']*)'|\S+/g), ([bare, double, single]) => double ?? single ?? bare);
  return { command, args, env: Object.fromEntries(pairs) };
}

export function Servers() {
  const load = useLoad(() => api.get<Api['MCPServer'][]>('/v1/settings/mcp'));
  const blank = { name: '', where: '', lines: '' };
  const [draft, setDraft] = useState(blank);
  const set = (key: keyof typeof blank) => (value: string) => setDraft((old) => ({ ...old, [key]: value }));
  const add = async () => {
    await api.put(at`/v1/settings/mcp/${draft.name.trim()}`, serverOf(draft.where.trim(), draft.lines));
    setDraft(blank);
    load.reload();
  };
  return (
    <>
      <Card title="MCP servers" about="Their tools are offered in chats and tasks. One that writes asks you first.">
        <Loaded load={load}>
          {(servers) =>
            servers.length ? (
              <ul class="list">
                {servers.map(({ name, where, problem }) => (
                  <li key={name}>
                    <Icon name="plug" />
                    <div class="grow">
                      <span class="title">{name}</span>
                      <small class={problem && 'bad'}>{problem ?? where}</small>
                    </div>
                    <Delete what={name} consequence="Its tools will no longer be offered." onDelete={() => api.delete(at`/v1/settings/mcp/${name}`).then(load.reload)} />
                  </li>
                ))}
              </ul>
            ) : (
              <p class="none">No server has been added.</p>
            )
          }
        </Loaded>
      </Card>
      <Card title="Add a server">
        <Form action="Add" done="Added. Tools shows what it offers." onSubmit={add}>
          <Field label="Name" required value={draft.name} onInput={set('name')} placeholder="notes" />
          <Field label="Command or address" required value={draft.where} onInput={set('where')} placeholder="https://mcp.example.com/mcp" hint="A command runs on errand’s machine, with your rights." />
          <Field label="Environment or headers (optional)" rows={2} value={draft.lines} onInput={set('lines')} placeholder="NAME=value" />
        </Form>
      </Card>
    </>
  );
}
