// Does one errand with an official TypeScript client: node client.mjs sdk|client stdio|URL SITE ROOT
import assert from 'node:assert/strict';
import { existsSync } from 'node:fs';
import { join } from 'node:path';
import { pathToFileURL } from 'node:url';

const [library, where, site, root] = process.argv.slice(2);
const first = library === 'sdk';
const { Client } = await import(first ? '@modelcontextprotocol/sdk/client/index.js' : '@modelcontextprotocol/client');
const client = new Client({ name: 'test', version: '1' }, first ? { capabilities: { roots: {} } } : { versionNegotiation: { mode: 'auto' } });
if (first) {
  const { ListRootsRequestSchema } = await import('@modelcontextprotocol/sdk/types.js');
  client.setRequestHandler(ListRootsRequestSchema, () => ({ roots: [{ uri: pathToFileURL(root).href }] }));
}
if (where === 'stdio') {
  const { StdioClientTransport } = await import(first ? '@modelcontextprotocol/sdk/client/stdio.js' : '@modelcontextprotocol/client/stdio');
  await client.connect(new StdioClientTransport({ command: 'errand', args: ['mcp', '--headless'], env: process.env }));
} else {
  const { StreamableHTTPClientTransport } = await import(first ? '@modelcontextprotocol/sdk/client/streamableHttp.js' : '@modelcontextprotocol/client');
  const headers = { Authorization: `Bearer ${process.env.ERRAND_TOKEN}` };
  await client.connect(new StreamableHTTPClientTransport(new URL(where), { requestInit: { headers } }));
}
if (!first) console.log(client.getNegotiatedProtocolVersion());

const { tools } = await client.listTools();
for (const { name, inputSchema, annotations } of tools) {
  assert.equal(inputSchema.type, 'object', name);
  for (const keyword of ['oneOf', 'anyOf', 'allOf', 'not', 'enum', '$ref']) assert.ok(!(keyword in inputSchema), `${name} has ${keyword}`);
  assert.ok(annotations.title, name);
}
const readOnly = (name) => tools.find((tool) => tool.name === name).annotations.readOnlyHint;
assert.deepEqual(['browser_snapshot', 'browser_navigate', 'browser_click', 'browser_evaluate'].map(readOnly), [true, false, false, false]);

const call = (name, args = {}) => client.callTool({ name, arguments: args });
const text = async (name, args) => (await call(name, args)).content[0].text;
const [, field] = (await text('browser_navigate', { url: site })).match(/\[(e\d{6})\] textbox "Name"/);
await call('browser_type', { element: 'the name', target: field, text: 'Ada' });
assert.match(await text('browser_click', { target: 'button:has-text("Save")' }), /^changed[^]*Saved Ada/);
assert.equal((await call('browser_click', { target: '#absent' })).isError, true);
assert.equal((await call('browser_click')).isError, true);
assert.match(await text('browser_run_code_unsafe', { code: 'async (page) => {}' }), /^failed.*Playwright/);
await assert.rejects(call('browser_absent'));
assert.equal((await call('browser_take_screenshot')).content[1].mimeType, 'image/png');

await call('browser_snapshot', { filename: first ? 'page.txt' : join(root, 'page.txt') });
assert.equal(existsSync(join(root, 'page.txt')), first, 'only a root is open');
await client.close();
