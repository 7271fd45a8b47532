// Runs a task through errand's HTTP API and prints its data.
//
//   export ERRAND_URL=http://127.0.0.1:7717 ERRAND_TOKEN=...   # `errand serve link --json` prints both
//   npx tsx run-task.ts "List the kettles with their prices" https://shop.example.com

import { type Prompt, runTask } from './errand';

// With @types/node in your project, you can leave this out.
declare const process: { argv: string[]; env: Record<string, string | undefined>; exit(status: number): never };

interface Product {
  name: string;
  price: number;
}

const schema = {
  type: 'array',
  items: { type: 'object', properties: { name: { type: 'string' }, price: { type: 'number' } }, required: ['name', 'price'] },
};

function fail(message: string): never {
  console.error(message);
  process.exit(1);
}

/** Nobody watches this program, so it allows nothing beyond the site that it was given. */
async function answer({ kind, text }: Prompt): Promise<string> {
  console.error(`${kind}: ${text}`);
  return kind === 'approval' ? 'no' : 'Nobody is here to say. Go on without it if you can.';
}

async function main() {
  const [task, url] = process.argv.slice(2);
  if (!task || !url) fail('usage: run-task.ts TASK URL');
  const daemon = { url: process.env.ERRAND_URL ?? 'http://127.0.0.1:7717', token: process.env.ERRAND_TOKEN ?? '' };
  const result = await runTask<Product[]>(daemon, { task, url, schema, allow: [new URL(url).host], time_limit: 600 }, answer);
  if (result.status !== 'done') fail(`${result.status}: ${result.reason ?? result.answer}`);
  console.log(JSON.stringify(result.data, null, 2));
}

main().catch((error: unknown) => fail(String(error)));
