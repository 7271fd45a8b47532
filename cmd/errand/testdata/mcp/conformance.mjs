// Runs the conformance suite. It imports fs.globSync, which Node has from 22 on, but its server scenarios never call it.
import fs from 'node:fs';
import { register } from 'node:module';

const asModule = (source) => `data:text/javascript,${encodeURIComponent(source)}`;
if (!fs.globSync) {
  const completed = asModule(`export * from 'node:fs'; export const globSync = undefined;`);
  register(asModule(`export const resolve = (name, from, next) =>
    next(name === 'fs' && from.parentURL.endsWith('/conformance/dist/index.js') ? ${JSON.stringify(completed)} : name, from);`));
}
await import('./node_modules/@modelcontextprotocol/conformance/dist/index.js');
