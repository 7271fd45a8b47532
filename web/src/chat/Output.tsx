import { useState } from 'preact/hooks';
import { at, request } from '../api/client';
import type { Api } from '../api/types';
import { Button } from '../ui/Button';
import { count, fileSize } from '../ui/format';
import { useAction } from '../ui/hooks';
import { Icon } from '../ui/Icon';
import { Table } from '../ui/layout';
import { Problem } from '../ui/states';

const firstRows = 5;
/** A page with more rows than this gets slow. The download has them all. */
const maxRows = 500;
const maxCharacters = 2000;
const formats = { csv: 'CSV', xlsx: 'Excel', json: 'JSON' };

type Row = Record<string, unknown>;

/** The API wants a token, which a plain link can't carry. */
async function save(path: string, name: string) {
  const link = document.createElement('a');
  link.href = URL.createObjectURL(await (await request('GET', path)).blob());
  link.download = name;
  link.click();
  setTimeout(() => URL.revokeObjectURL(link.href), 60_000);
}

function isRows(data: unknown): data is Row[] {
  return Array.isArray(data) && data.length > 0 && data.every((row) => typeof row === 'object' && row !== null && !Array.isArray(row));
}

function cell(value: unknown): string {
  if (Array.isArray(value)) return value.map(cell).join(', ');
  return typeof value === 'string' ? value : value === null || value === undefined ? '' : JSON.stringify(value);
}

/** The rows of a list, also if that is all which an object holds. Any other object is one row. */
function rowsOf(data: unknown): Row[] | undefined {
  if (Array.isArray(data) || typeof data !== 'object' || data === null) return isRows(data) ? data : undefined;
  const values = Object.values(data) as unknown[];
  if (values.length === 1 && isRows(values[0])) return values[0];
  return values.length > 0 && !values.some((value) => typeof value === 'object' && value !== null) ? [data as Row] : undefined;
}

function Preview({ data, rows }: { data: unknown; rows?: Row[] }) {
  if (Array.isArray(data) && !data.length) return <p class="muted">The data has no rows.</p>;
  if (!rows) {
    const text = JSON.stringify(data, null, 2);
    return <pre tabIndex={0}>{text.length > maxCharacters ? `${text.slice(0, maxCharacters)}…` : text}</pre>;
  }
  const columns = [...new Set(rows.flatMap((row) => Object.keys(row)))];
  return (
    <Table label="Data" columns={columns}>
      {rows.map((row, i) => (
        <tr key={i}>
          {columns.map((column) => <td key={column}>{cell(row[column])}</td>)}
        </tr>
      ))}
    </Table>
  );
}

/** The data and the files of a result, each with a way to save it. */
export function Output({ run, of: { data, list, files } }: { run: string; of: Pick<Api['AgentResult'], 'data' | 'list' | 'files'> }) {
  const saving = useAction();
  const download = (path: string, name: string) => () => saving.run(() => save(path, name));
  const [shownRows, show] = useState(firstRows);
  const rows = rowsOf(data);
  const about = [
    rows && (rows.length > shownRows ? `First ${shownRows} of ${count(rows.length, 'row')}` : count(rows.length, 'row')),
    list && count(list.pages, 'page'),
    list && (list.complete ? 'read to the end' : 'not the whole list'),
  ];
  return (
    <>
      {data !== undefined && (
        <div class="output stack">
          <Preview data={data} rows={rows?.slice(0, shownRows)} />
          <div class="row">
            <small class="grow">{about.filter(Boolean).join(' · ')}</small>
            {rows && rows.length > firstRows && (
              <Button kind="quiet" small onClick={() => show(shownRows === firstRows ? maxRows : firstRows)}>
                {shownRows === firstRows ? 'Show more' : 'Show fewer'}
              </Button>
            )}
          </div>
          <div class="row" role="group" aria-label="Download">
            <small>Download as</small>
            {Object.entries(formats).map(([format, name]) => (
              <Button key={format} small onClick={download(at`/v1/runs/${run}/data?format=${format}`, `data.${format}`)}>
                {name}
              </Button>
            ))}
          </div>
        </div>
      )}
      {files && (
        <ul class="quotes" aria-label="Files">
          {files.map((file, i) => {
            const name = file.path.split(/[\\/]/).at(-1) ?? file.path;
            return (
              <li key={file.path}>
                <button type="button" class="quote" title={file.path} onClick={download(at`/v1/runs/${run}/files/${i + 1}`, name)}>
                  <Icon name="page" />
                  <span class="grow">
                    {name}
                    <small class="clip">{`${file.downloaded ? 'Downloaded' : 'Written'} · ${fileSize(file.bytes)} · click to save`}</small>
                  </span>
                </button>
              </li>
            );
          })}
        </ul>
      )}
      <Problem error={saving.error} />
    </>
  );
}
