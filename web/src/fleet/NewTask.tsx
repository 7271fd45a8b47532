import { useState } from 'preact/hooks';
import { api, at, request } from '../api/client';
import type { Api } from '../api/types';
import { go } from '../console/route';
import { useDraft } from '../ui/drafts';
import { Field, FieldError, Form } from '../ui/forms';
import { Icon } from '../ui/Icon';
import { Page } from '../ui/layout';
import { Loaded } from '../ui/states';
import { type Choices, givenValues, menu, useChoices, useValues, VariableFields } from './choices';
import { cronOf, once, RepeatFields } from './Repeat';
import type { Task } from './types';

type Spec = Api['FleetSpec'];
type Type = Spec['type'];

const types: Record<Type, string> = {
  script: 'Replay a procedure',
  act: 'Follow an instruction',
  extract: 'Extract data',
  audit: 'Audit pages',
};

const blank = {
  type: 'script' as Type,
  targets: '',
  procedure: '',
  template: '',
  schema: '',
  instruction: '',
  dryRun: '',
  repeat: once,
  key: '',
  priority: '2',
  seconds: '120',
  pool: '',
  login: '',
};
type Draft = typeof blank;

/** The fields that the draft's type has. */
function workOf({ type, procedure, template, schema, instruction, dryRun }: Draft): Partial<Spec> {
  const dry_run_required = Boolean(dryRun);
  return { script: { procedure, dry_run_required }, act: { instruction, schema, dry_run_required }, extract: { schema, instruction }, audit: { template } }[type];
}

function specOf(draft: Draft, vars: Record<string, string>): Spec {
  const { type, key, pool, login } = draft;
  if (!/^\d{1,6}$/.test(draft.seconds.trim())) throw new FieldError('max_seconds', 'Write a whole number of seconds, from 1 to 3600.');
  const limits = { priority: Number(draft.priority), max_seconds: Number(draft.seconds) };
  return { type, targets: draft.targets.split('\n'), ...workOf(draft), vars, key: key.trim(), pool, login, ...limits };
}

/** Queues a task, and gives the address of its page. */
async function queue(task: Spec): Promise<string> {
  const response = await request('POST', '/v1/fleet/tasks', task);
  const { id } = (await response.json()) as Task;
  if (response.status !== 201) throw new FieldError('key', `Task ${id} has this key already, so nothing was added.`);
  return at`#/fleet/${id}`;
}

async function schedule(task: Spec, cron: string): Promise<string> {
  const known = await api.get<Api['FleetSchedule'][]>('/v1/fleet/schedules');
  if (known.some(({ name }) => name === task.key)) throw new FieldError('key', 'A schedule has this name already. Choose another, or delete that one first.');
  await api.post('/v1/fleet/schedules', { cron, task });
  return '#/fleet/schedules';
}

function TaskForm({ choices }: { choices: Choices }) {
  const [draft, setDraft, forget] = useDraft('new task', blank);
  const [more, showMore] = useState(false);
  const { type } = draft;
  const bind = (field: Exclude<keyof Draft, 'repeat'>) => ({ value: draft[field], onInput: (value: string) => setDraft({ ...draft, [field]: value }) });
  const work = type === 'script' ? choices.procedures.find(({ name }) => name === draft.procedure) : type === 'audit' ? choices.templates.find(({ name }) => name === draft.template) : undefined;
  const variables = work?.variables.filter(({ name }) => name !== work.site) ?? [];
  const [values, setValues, forgetValues] = useValues(`new task ${work?.name ?? ''}`, variables);
  const repeats = draft.repeat.often !== 'once';
  const submit = async () => {
    const task = specOf(draft, givenValues(variables, values));
    const page = await (repeats ? schedule(task, cronOf(draft.repeat)) : queue(task));
    forget();
    forgetValues();
    go(page);
  };
  const named = (label: string, field: 'procedure' | 'template' | 'schema', names: string[], none: string, required = true) => (
    <Field label={label} name={field} required={required} {...bind(field)} options={menu(required ? 'Choose one' : 'None', names)} hint={required && names.length === 0 && none} />
  );
  const notInRegistry = 'The fleet’s registry has none yet. They are files on the machine that errand runs on.';
  return (
    <Form action={repeats ? 'Schedule it' : 'Queue it'} onSubmit={submit} onCancel={() => go('#/fleet')}>
      <Field label="What to do" {...bind('type')} options={types} />
      {type === 'script' && named('Procedure', 'procedure', choices.procedures.map(({ name }) => name), 'There are none yet. Save one from a finished task, or on the Procedures page.')}
      {type === 'audit' && named('Template', 'template', choices.templates.map(({ name }) => name), notInRegistry)}
      {type === 'extract' && named('Schema', 'schema', choices.schemas, notInRegistry)}
      {type === 'act' && <Field label="Instruction" name="instruction" multiline required {...bind('instruction')} />}
      {type === 'extract' && <Field label="Which records (optional)" name="instruction" multiline {...bind('instruction')} />}
      {type === 'act' && choices.schemas.length > 0 && named('Schema of its data', 'schema', choices.schemas, '', false)}
      <Field label="Address" name="targets" rows={2} required {...bind('targets')} placeholder="https://example.com/page" hint="With several, one on each line, each gets a task of its own." />
      <VariableFields variables={variables} values={values} onInput={setValues} />
      {(type === 'script' || type === 'act') && <Field label="Before it changes anything" {...bind('dryRun')} options={{ '': 'Go ahead', yes: 'Stop, and wait for my approval' }} />}
      <div class="columns">
        <RepeatFields value={draft.repeat} onInput={(repeat) => setDraft({ ...draft, repeat })} />
      </div>
      <Field label={repeats ? 'Name of the schedule' : 'Key (optional)'} name="key" required={repeats} {...bind('key')} hint={!repeats && 'A task is not added if another has had its key.'} />
      {/* It stays open while it holds something unusual, since an error may have to be shown there. */}
      <details class="fold" open={more || draft.seconds !== blank.seconds || choices.logins.length > 1} onToggle={(event) => showMore(event.currentTarget.open)}>
        <summary>
          <Icon name="chevron" />
          More settings
        </summary>
        <div class="columns">
          <Field label="Priority" name="priority" {...bind('priority')} options={{ 1: '1, the most urgent', 2: '2', 3: '3', 4: '4, the least urgent' }} />
          <Field label="Seconds for each attempt" name="max_seconds" {...bind('seconds')} />
          {choices.pools.length > 1 && <Field label="Pool" name="pool" {...bind('pool')} options={menu('default', choices.pools.filter((name) => name !== 'default'))} />}
          {choices.logins.length > 0 && <Field label="Login" name="login" {...bind('login')} options={menu('That of the site', [...choices.logins, 'none'])} />}
        </div>
      </details>
    </Form>
  );
}

export function NewTask() {
  const choices = useChoices();
  return (
    <div class="narrow">
      <Page title="New task" back={['#/fleet', 'Fleet']}>
        <div class="card">
          <Loaded load={choices}>{(loaded) => <TaskForm choices={loaded} />}</Loaded>
        </div>
      </Page>
    </div>
  );
}
