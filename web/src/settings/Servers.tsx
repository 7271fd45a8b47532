import { useState } from 'preact/hooks';
import { api, at } from '../api/client';
import type { Api } from '../api/types';
import { Badge } from '../ui/badges';
import { Button } from '../ui/Button';
import { Confirm, Delete } from '../ui/dialogs';
import { useDraft } from '../ui/drafts';
import { count } from '../ui/format';
import { Field, Form } from '../ui/forms';
import { useAction, useLoad } from '../ui/hooks';
import { Icon } from '../ui/Icon';
import { Card } from '../ui/layout';
import { Loaded, MessageText, Problem } from '../ui/states';
import { checkName, isNameInUse } from './names';
import { serverEntry } from './serverEntry';

const test = (name: string, entry?: Api['NewMCPServer']) => api.post<Api['MCPHealth']>(at`/v1/settings/mcp/${name}/test`, entry);

/** A server looks healthy only once it has listed its tools. */
function Server({ server: { name, where, problem: known }, onDeleted }: { server: Api['MCPServer']; onDeleted: () => void }) {
  const { data: health, error } = useLoad<Api['MCPHealth']>(async () => (known ? { tools: 0, problem: known } : test(name)), [known]);
  const problem = health?.problem ?? error;
  return (
    <li>
      <Icon name="plug" />
      <div class="grow">
        <div class="row">
          <span class="title">{name}</span>
          {problem ? <Badge tone="bad">Not working</Badge> : health ? <Badge tone="good">{count(health.tools, 'tool')}</Badge> : <Badge>Testing</Badge>}
        </div>
        <small>{where}</small>
        {problem && <small class="bad"><MessageText text={problem} /></small>}
      </div>
      <Delete what={name} consequence="Its tools will no longer be offered, and its keys are removed." onDelete={() => api.delete(at`/v1/settings/mcp/${name}`).then(onDeleted)} />
    </li>
  );
}

function AddServer({ onAdded }: { onAdded: (name: string) => void }) {
  const [typedName, setName, forgetName] = useDraft('mcp name', '');
  // A command or an address may hold a key too.
  const [draft, setDraft, forgetDraft] = useDraft('mcp server', { where: '', lines: '' }, { secret: true });
  const [failed, setFailed] = useState<string>();
  const [replacing, setReplacing] = useState(false);
  const insisting = useAction();
  const name = typedName.trim();
  const set = (field: keyof typeof draft) => (value: string) => {
    setDraft((old) => ({ ...old, [field]: value }));
    setFailed(undefined);
  };
  const entry = () => {
    checkName(name, /^[\w-]+$/, 'letters, digits, - and _');
    return serverEntry(draft.where.trim(), draft.lines);
  };
  const save = async (onlyNew: boolean) => {
    await api.put(at`/v1/settings/mcp/${name}?new=${String(onlyNew)}`, entry());
    forgetName();
    forgetDraft();
    setFailed(undefined);
    onAdded(name);
  };
  const saveOrAsk = () =>
    save(true).catch((error: unknown) => {
      if (!isNameInUse(error)) throw error;
      setReplacing(true);
      return false;
    });
  const testAndSave = async () => {
    setFailed(undefined);
    const { problem, needs_sign_in } = await test(name, entry());
    if (!problem || needs_sign_in) return saveOrAsk();
    setFailed(problem);
    return false;
  };
  return (
    <Card title="Add a server" about="It is tested before it is saved.">
      <Form action="Add" done="Added." onSubmit={testAndSave}>
        <Field label="Name" name="name" required value={typedName} onInput={setName} placeholder="notes" />
        <Field label="Command or address" name="url" required value={draft.where} onInput={set('where')} placeholder="https://mcp.example.com/mcp" hint="A command runs on errand’s computer, with your rights. Put quotes around a word with spaces." />
        <Field label="Environment or headers (optional)" name="lines" rows={2} value={draft.lines} onInput={set('lines')} placeholder="NAME=value" />
        {failed && (
          <div class="note bad" role="alert">
            <Icon name="alert" />
            <span><MessageText text={failed} /></span>
            <Button small busy={insisting.busy} onClick={() => insisting.run(saveOrAsk)}>Add it anyway</Button>
          </div>
        )}
        <Problem error={failed && insisting.error} />
      </Form>
      {replacing && (
        <Confirm title={`Replace ${name}?`} action="Replace" onConfirm={() => save(false)} onClose={() => setReplacing(false)}>
          There is a server of that name already. Its command or address, and its keys, go for good. To keep both, cancel and choose another name.
        </Confirm>
      )}
    </Card>
  );
}

export function Servers() {
  const load = useLoad(() => api.get<Api['MCPServer'][]>('/v1/settings/mcp'));
  // A server that was replaced is tested again.
  const [saves, setSaves] = useState<Record<string, number>>({});
  const added = (name: string) => {
    setSaves((old) => ({ ...old, [name]: Date.now() }));
    load.reload();
  };
  return (
    <>
      <Card title="MCP servers" about="Their tools are offered in chats and tasks. One that writes asks you first.">
        <Loaded load={load}>
          {(servers) =>
            servers.length ? (
              <ul class="list">{servers.map((server) => <Server key={`${server.name} ${saves[server.name]}`} server={server} onDeleted={load.reload} />)}</ul>
            ) : (
              <p class="none">No server has been added.</p>
            )
          }
        </Loaded>
      </Card>
      <AddServer onAdded={added} />
    </>
  );
}
