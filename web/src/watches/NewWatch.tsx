import { api, ApiError, at } from '../api/client';
import type { Api } from '../api/types';
import { go } from '../console/route';
import { type Choices, givenValues, menu, useChoices, useValues, VariableFields } from '../fleet/choices';
import { useDraft } from '../ui/drafts';
import { Field, FieldError, Form } from '../ui/forms';
import { Page } from '../ui/layout';
import { Loaded } from '../ui/states';
import { type Condition, isNumeric, tests } from './types';

type Spec = Api['WatchSpec'];

const ways = { example: 'A value that I copy from the page', read: 'An element, by its CSS selector', procedure: 'What a procedure reads' };
const times = { '5m': 'Every 5 minutes', '15m': 'Every 15 minutes', '1h': 'Every hour', '6h': 'Every 6 hours', '1d': 'Every day', '7d': 'Every week' };
const conditions = { '': 'Whenever it changes', ...Object.fromEntries(Object.entries(tests).map(([test, words]) => [test, `When it ${words}…`])) };
const decimals = { '': 'Work it out', '.': 'A point, as in 1,299.50', ',': 'A comma, as in 1.299,50' };

const blank = { name: '', way: 'example', url: '', example: '', near: '', read: '', procedure: '', test: '', operand: '', value: '', decimal: '', every: '1h', notify: '', profile: '' };
type Draft = typeof blank;

function specOf(draft: Draft, vars: Record<string, string>, reads: string[]): Spec {
  const { name, url, example, near, read, procedure, operand, decimal, every, profile } = draft;
  const source = draft.way === 'procedure' ? { procedure, vars } : draft.way === 'read' ? { url, read } : { url, example, near };
  const when = draft.test ? { test: draft.test as Condition['test'], operand, value: reads.length > 1 ? draft.value : '' } : undefined;
  return { name, ...source, when, decimal: isNumeric(draft.test) ? decimal : '', every, profile, notify: draft.notify ? [draft.notify] : [] };
}

function WatchForm({ choices }: { choices: Choices }) {
  const [draft, setDraft, forget] = useDraft('new watch', blank);
  const bind = (field: keyof Draft) => ({ name: field, value: draft[field], onInput: (value: string) => setDraft({ ...draft, [field]: value }) });
  const readers = choices.procedures.filter(({ reads, writes }) => reads && !writes);
  const chosen = draft.way === 'procedure' ? readers.find(({ name }) => name === draft.procedure) : undefined;
  const { variables = [], reads = [] } = chosen ?? {};
  const [values, setValues, forgetValues] = useValues(`new watch ${chosen?.name ?? ''}`, variables);
  const submit = async () => {
    const { watch } = await api.post<Api['WatchAdded']>('/v1/watches', specOf(draft, givenValues(variables, values), reads)).catch((error: unknown) => {
      // The selector that errand made from an example is not on this form.
      const madeForExample = error instanceof ApiError && error.fault?.field === 'read' && draft.way === 'example';
      throw madeForExample ? new FieldError('example', error.fault.advice) : error;
    });
    forget();
    forgetValues();
    go(at`#/watches/${watch.name}`);
  };
  return (
    <Form action="Check and add" onSubmit={submit} onCancel={() => go('#/watches')}>
      <Field label="Name" required {...bind('name')} placeholder="kettle" />
      <Field label="What to watch" {...bind('way')} options={ways} />
      {draft.way !== 'procedure' && <Field label="Address" required {...bind('url')} placeholder="https://shop.example.com/kettle" />}
      {draft.way === 'example' && (
        <div class="columns">
          <Field label="The value now" required {...bind('example')} placeholder="$34.50" hint="As the page shows it. errand finds its place." />
          <Field label="Text beside it (optional)" {...bind('near')} hint="If the page shows that value more than once." />
        </div>
      )}
      {draft.way === 'read' && <Field label="CSS selector" required {...bind('read')} placeholder=".price" />}
      {draft.way === 'procedure' && (
        <Field label="Procedure" required {...bind('procedure')} options={menu('Choose one', readers.map(({ name }) => name))} hint="Those that read something and change nothing." />
      )}
      <VariableFields variables={variables} values={values} onInput={setValues} />
      <div class="columns">
        <Field label="Tell me" {...bind('test')} name="when.test" options={conditions} />
        {draft.test && <Field label={isNumeric(draft.test) ? 'Limit' : 'Text'} required {...bind('operand')} name="when.operand" />}
        {draft.test && reads.length > 1 && <Field label="Which value" required {...bind('value')} name="when.value" options={menu('Choose one', reads)} />}
        {isNumeric(draft.test) && <Field label="The page’s decimal mark" {...bind('decimal')} options={decimals} />}
      </div>
      <div class="columns">
        <Field label="Check it" {...bind('every')} options={times} />
        {choices.channels.length > 0 && <Field label="Notify" {...bind('notify')} options={menu('The usual channels', [...choices.channels, 'desktop'])} />}
        {choices.profiles.length > 0 && <Field label="Signed in with" {...bind('profile')} options={menu('No profile', choices.profiles)} />}
      </div>
      {choices.channels.length === 0 && <small>Notices appear on the desktop of the machine that errand runs on.</small>}
    </Form>
  );
}

export function NewWatch() {
  const choices = useChoices();
  return (
    <Page title="New watch" about="errand reads the page once now, to see that the watch works." back={['#/watches', 'Watches']}>
      <div class="card">
        <Loaded load={choices}>{(loaded) => <WatchForm choices={loaded} />}</Loaded>
      </div>
    </Page>
  );
}
