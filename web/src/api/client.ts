/** Where the daemon is, and the token that it wants. */
export interface Daemon {
  url: string;
  token: string;
}

/** A refusal by the daemon or, with status 0, a failure to reach it. */
export class ApiError extends Error {
  constructor(
    message: string,
    readonly status: number,
    /** The field that is to blame, if one is. */
    readonly fault?: { field: string; advice: string; line?: number },
  ) {
    super(message);
  }
}

interface Link {
  daemon: Daemon;
  /** Is called when the daemon refuses the token or is gone. It may find it anew, and connect again. */
  onLost: (error: ApiError) => unknown;
}

let link: Link = { daemon: { url: '', token: '' }, onLost: () => undefined };

export function connect(daemon: Daemon, onLost: Link['onLost']) {
  link = { daemon, onLost };
}

interface Refusal {
  detail?: string;
  line?: number;
  errors?: { message?: string; location?: string }[];
}

async function explain(response: Response): Promise<ApiError> {
  const body = (await response.json().catch(() => ({}))) as Refusal;
  const { location, message } = body.errors?.[0] ?? {};
  const fault = location && message ? { field: location.replace(/^(body|path|query)\./, ''), advice: message, line: body.line } : undefined;
  return new ApiError(body.detail || `errand answered with status ${response.status}`, response.status, fault);
}

const unreachable = () => new ApiError('errand can’t be reached. Check that it is running.', 0);

/** Tries a token, and leaves the one in use as it is. */
export async function accepts({ url, token }: Daemon): Promise<boolean> {
  // A browser refuses to send a header with any other character, and that would look like a server that is down.
  if (!/^[ -~]+$/.test(token)) return false;
  const response = await fetch(`${url}/v1/browsers`, { headers: { Authorization: `Bearer ${token}` } }).catch(() => undefined);
  if (!response) throw unreachable();
  if (!response.ok && response.status !== 401) throw await explain(response);
  return response.ok;
}

/** Sends a request with the token, and throws an ApiError unless it succeeds. */
export async function request(method: string, path: string, body?: unknown, more: { signal?: AbortSignal; headers?: Record<string, string> } = {}): Promise<Response> {
  const { signal } = more;
  const { url, token } = link.daemon;
  const headers: Record<string, string> = { ...more.headers, Authorization: `Bearer ${token}` };
  if (body !== undefined) headers['Content-Type'] = 'application/json';
  const response = await fetch(url + path, { method, headers, signal, body: JSON.stringify(body) }).catch(() => undefined);
  signal?.throwIfAborted();
  if (response?.ok) return response;
  const error = response ? await explain(response) : unreachable();
  if (error.status === 0 || error.status === 401) await link.onLost(error);
  // Only a read is sent again: an action may have been taken though its answer was lost.
  if (method === 'GET' && link.daemon.url !== url) return request(method, path, body, more);
  throw error;
}

async function json<T>(method: string, path: string, body?: unknown): Promise<T> {
  const response = await request(method, path, body);
  return (response.status === 204 ? undefined : await response.json()) as T;
}

export const api = {
  get: <T>(path: string) => json<T>('GET', path),
  post: <T = undefined>(path: string, body?: unknown) => json<T>('POST', path, body),
  put: <T = undefined>(path: string, body?: unknown) => json<T>('PUT', path, body),
  delete: (path: string) => json<undefined>('DELETE', path),
};

/** A template for paths that escapes its values: at`/v1/runs/${id}`. */
export function at(parts: TemplateStringsArray, ...values: (string | number)[]): string {
  return String.raw(parts, ...values.map(encodeURIComponent));
}

/** A WebSocket takes no headers, so the token goes as a subprotocol. */
export function socket(path: string, protocol: string): WebSocket {
  const hex = Array.from(new TextEncoder().encode(link.daemon.token), (byte) => byte.toString(16).padStart(2, '0')).join('');
  return new WebSocket(link.daemon.url.replace(/^http/, 'ws') + path, [protocol, `errand.token.${hex}`]);
}

export function messageOf(error: unknown): string {
  return error instanceof Error ? error.message : String(error);
}
