// A client for errand's tasks. It needs only fetch, so it can be copied into a project for Node, Deno or Bun.

export interface Daemon {
  url: string;
  token: string;
}

export interface Order {
  task: string;
  url?: string;
  /** A JSON Schema that the result's data must fit. */
  schema?: object;
  /** Sites that the task may act on without asking. */
  allow?: string[];
  /** Seconds. */
  time_limit?: number;
}

export interface Prompt {
  id: string;
  kind: 'question' | 'approval';
  text: string;
  options?: string[];
}

export interface Result<Data> {
  status: 'done' | 'partial' | 'blocked' | 'failed';
  verified: boolean;
  answer: string;
  reason?: string;
  data?: Data;
}

interface Task<Data> {
  id: string;
  prompt?: Prompt;
  result?: Result<Data>;
}

const tries = 30;
const worthRetrying = [429, 502, 503, 504];

/** Sends a request, again if its answer is lost. Each request about a task is safe to repeat. */
async function call<Data>(daemon: Daemon, path: string, body?: object, key = ''): Promise<Task<Data>> {
  const headers = { Authorization: `Bearer ${daemon.token}`, 'Content-Type': 'application/json', 'Idempotency-Key': key };
  let problem = '';
  for (let attempt = 0; attempt < tries; attempt++) {
    await new Promise((resume) => setTimeout(resume, Math.min(attempt * 200, 5000)));
    try {
      const response = await fetch(daemon.url + path, { method: body ? 'POST' : 'GET', headers, body: JSON.stringify(body) });
      if (response.ok) return (await response.json()) as Task<Data>;
      problem = await response.text();
      if (!worthRetrying.includes(response.status)) break;
    } catch (failure) {
      problem = String(failure);
    }
  }
  throw new Error(`${path}: ${problem}`);
}

/** Runs a task to its end. `answer` is asked each question and approval. */
export async function runTask<Data>(daemon: Daemon, order: Order, answer: (prompt: Prompt) => Promise<string>): Promise<Result<Data>> {
  // With a key, a request that is sent twice starts one task.
  let task = await call<Data>(daemon, '/v1/tasks', order, crypto.randomUUID());
  while (!task.result) {
    const { id, prompt } = task;
    task = prompt
      ? await call(daemon, `/v1/tasks/${id}/answer`, { prompt: prompt.id, answer: await answer(prompt) })
      : await call(daemon, `/v1/tasks/${id}`);
  }
  return task.result;
}
