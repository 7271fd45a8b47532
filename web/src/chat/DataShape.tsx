import { useState } from 'preact/hooks';
import { Button } from '../ui/Button';
import { Dialog } from '../ui/dialogs';
import { useDraft } from '../ui/drafts';
import { count } from '../ui/format';
import { Choice, Field, Form } from '../ui/forms';

interface Column {
  name: string;
  type: string;
}

/** What a person has said that a task's data is to look like. */
interface Shape {
  way: 'columns' | 'schema';
  columns: Column[];
  source: string;
}

const blank: Column = { name: '', type: 'string' };
const none: Shape = { way: 'columns', columns: [blank], source: '' };
const types = { string: 'Text', number: 'Number', boolean: 'Yes or no' };
const maxColumns = 50;

const namedColumns = ({ columns }: Shape) => columns.map(({ name, type }) => ({ name: name.trim(), type })).filter(({ name }) => name);

function parseSchema(source: string): object {
  let schema: unknown;
  try {
    schema = JSON.parse(source);
  } catch (error) {
    throw new Error(`This is not JSON: ${(error as Error).message}. Mend it, or give columns instead.`, { cause: error });
  }
  if (typeof schema !== 'object' || !schema || Array.isArray(schema)) throw new Error('A JSON Schema is an object, such as {"type": "array"}.');
  return schema;
}

/** Gives undefined for an empty shape, and throws if it can't be a schema. A cell may be null, since a page may lack a value. */
function schemaOf(shape: Shape): object | undefined {
  if (shape.way === 'schema') return shape.source.trim() ? parseSchema(shape.source.trim()) : undefined;
  const columns = namedColumns(shape);
  const names = columns.map(({ name }) => name);
  const twice = names.find((name, i) => names.indexOf(name) !== i);
  if (twice) throw new Error(`Two columns are named “${twice}”. Give each a name of its own.`);
  if (!columns.length) return undefined;
  const properties = Object.fromEntries(columns.map(({ name, type }) => [name, { type: [type, 'null'] }]));
  return { type: 'array', items: { type: 'object', properties, required: names } };
}

/** The shape for a conversation's next task. Like a draft, it outlives a reload. */
export function useDataShape(conversation = 'new') {
  const [shape, setShape, forget] = useDraft(`shape ${conversation}`, none);
  return { shape, setShape, forget, schema: schemaOf(shape) };
}

function Columns({ columns, onChange }: { columns: Column[]; onChange: (columns: Column[]) => void }) {
  return (
    <>
      {columns.map((column, i) => (
        <div key={i} class="column">
          <Field label={`Column ${i + 1}`} value={column.name} onInput={(name) => onChange(columns.with(i, { ...column, name }))} />
          <Field label={`Type ${i + 1}`} options={types} value={column.type} onInput={(type) => onChange(columns.with(i, { ...column, type }))} />
        </div>
      ))}
      <div class="row">
        <Button small icon="plus" disabled={columns.length >= maxColumns} onClick={() => onChange([...columns, blank])}>
          Add a column
        </Button>
      </div>
    </>
  );
}

function ShapeForm({ initial, onDone }: { initial: Shape; onDone: (shape: Shape) => void }) {
  const [shape, setShape] = useState(initial);
  const submit = async () => {
    await Promise.resolve(shape).then(schemaOf);
    onDone(shape);
  };
  return (
    <div class="stack">
      <p class="muted">The task then ends with data in this shape, which you can download.</p>
      <Choice<Shape['way']> label="Give" value={shape.way} onChange={(way) => setShape({ ...shape, way })} options={[['columns', 'Columns'], ['schema', 'JSON Schema']]} />
      <Form key={shape.way} action="Use for this task" onSubmit={submit}>
        {shape.way === 'columns' ? (
          <Columns columns={shape.columns} onChange={(columns) => setShape({ ...shape, columns })} />
        ) : (
          <Field label="Schema" rows={10} value={shape.source} onInput={(source) => setShape({ ...shape, source })} />
        )}
      </Form>
    </div>
  );
}

/** A button for the composer, with which a task is asked for data. */
export function DataShape({ of: { shape, setShape, forget, schema } }: { of: ReturnType<typeof useDataShape> }) {
  const [open, setOpen] = useState(false);
  const done = (chosen: Shape) => {
    setShape(chosen);
    setOpen(false);
  };
  const summary = shape.way === 'columns' ? count(namedColumns(shape).length, 'column') : 'Schema';
  return (
    <>
      <Button kind="quiet" small icon="table" label={schema ? undefined : 'Ask for data'} onClick={() => setOpen(true)}>
        {schema && summary}
      </Button>
      {schema && <Button kind="quiet" small icon="close" label="Ask for no data" onClick={forget} />}
      {open && (
        <Dialog title="Ask for data" onClose={() => setOpen(false)}>
          <ShapeForm initial={shape} onDone={done} />
        </Dialog>
      )}
    </>
  );
}
