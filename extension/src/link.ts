// The link to the daemon, through the native host. Its frames are described in internal/browser/relay/wire.go.

import type { Daemon, Failure } from './messages';
import { messageOf, progress, save, saveProgress, state } from './state';

const HOST = 'dev.errand.bridge';
const PROTOCOL = 1;
/** Characters to a part, which even when escaped stay under the 64 MiB that Chrome lets an extension send. */
const PART = 8 << 20;
const MAX_PAUSE = 5000;
const MAX_FAILURES = 12;

export interface Call {
  id: number;
  sessionId?: string;
  method: string;
  params?: Record<string, unknown>;
}

export interface Command {
  n: number;
  client: string;
  call: Call;
}

interface Frame {
  part?: string;
  last?: boolean;
  /** Begins a connection. */
  instance?: string;
  /** The clients that are left. */
  clients?: string[];
  idle?: boolean;
  ack?: number;
  commands?: Command[];
  /** One of the commands must never run twice. */
  once?: boolean;
}

interface Output {
  n: number;
  client: string;
  re?: number;
  message: object;
}

export interface Handlers {
  run(command: Command): void;
  keepOnly(clients: string[]): void;
}

const life = crypto.randomUUID();
let handlers: Handlers;
let port: chrome.runtime.Port | undefined;
let welcomed = false;
/** The host was told to stay, or has had work, so its end is an accident. */
let wanted = false;
/** When a host that was there already was told to stay. It may have been leaving just then. */
let askedAt = 0;
let failures = 0;
let parts = '';
let received = 0;
let sent = 0;
/** What the daemon has not acknowledged. It is sent again through the next host. */
let outbox: Output[] = [];
let queue: Promise<unknown> = Promise.resolve();

export function start(given: Handlers): void {
  handlers = given;
  received = progress.started;
}

/** Starts the host, which leaves at once if the daemon has no work, unless the person is about to give it some. */
export function connect(expectWork = false): void {
  wanted ||= expectWork;
  askedAt = port && expectWork ? Date.now() : port ? askedAt : 0;
  if (port) {
    if (expectWork) port.postMessage({ front: true });
    return;
  }
  const opened = (port = chrome.runtime.connectNative(HOST));
  welcomed = false;
  parts = '';
  opened.onMessage.addListener(receive);
  opened.onDisconnect.addListener(() => {
    void chrome.runtime.lastError; // `errand extension status` and the panel explain a missing host
    if (port !== opened) return;
    port = undefined;
    if ((!wanted && Object.keys(state.held).length === 0) || ++failures > MAX_FAILURES) return disconnect();
    setTimeout(connect, failures === 1 ? 0 : Math.min(MAX_PAUSE, 10 * 2 ** failures));
  });
  opened.postMessage({ hello: { protocol: PROTOCOL, browser: state.browser, life, instance: state.instance, received, front: expectWork } });
}

function disconnect(): void {
  port?.disconnect();
  port = undefined;
  wanted = false;
  failures = 0;
  outbox = [];
  void chrome.alarms.clear('resume');
  handlers.keepOnly([]);
  if (Date.now() - askedAt < MAX_PAUSE) connect(true);
}

function receive(frame: Frame): void {
  if (frame.part !== undefined) {
    parts += frame.part;
    if (!frame.last) return;
    frame = JSON.parse(parts) as Frame;
    parts = '';
  }
  if (frame.idle) return disconnect();
  const { ack, clients, commands } = frame;
  if (ack) outbox = outbox.filter((output) => output.n > ack);
  if (frame.instance) welcome(frame.instance);
  if (commands) {
    const last = (received = commands.at(-1)?.n ?? received);
    queue = queue.then(async () => {
      if (frame.once) {
        progress.started = last;
        await saveProgress();
      }
      commands.forEach(handlers.run);
    });
  }
  if (clients) queue = queue.then(() => handlers.keepOnly(clients));
}

function welcome(instance: string): void {
  if (instance !== state.instance) {
    state.instance = instance;
    progress.started = received = 0;
    outbox = [];
    void save();
  }
  welcomed = wanted = true;
  failures = 0;
  outbox.forEach(post);
  // Only an event brings a stopped worker back. Chrome makes this period 30 s for an extension from the store.
  void chrome.alarms.create('resume', { periodInMinutes: 1 / 60 });
}

/** Sends a reply or an event to a client. */
export function emit(client: string, message: object, re?: number): void {
  const output = { n: ++sent, client, re, message };
  outbox.push(output);
  if (welcomed) post(output);
}

export function emitEvent(client: string, method: string, params: object): void {
  emit(client, { method, params });
}

function post(output: Output): void {
  try {
    port?.postMessage(output);
  } catch (error) {
    if (/disconnected/i.test(messageOf(error))) return;
    const text = JSON.stringify(output);
    for (let from = 0, to; from < text.length; from = to) {
      to = from + PART;
      if (/[\ud800-\udbff]/.test(text.charAt(to - 1))) to--;
      port?.postMessage({ part: text.slice(from, to), last: to >= text.length });
    }
  }
}

/** Has a host of its own start the daemon, and say how to reach it. */
export async function findDaemon(): Promise<Daemon | Failure> {
  try {
    return (await chrome.runtime.sendNativeMessage(HOST, { daemon: true })) as Daemon | Failure;
  } catch (error) {
    const missing = /not found|forbidden|exited|failed to start/i.test(messageOf(error));
    return { error: `The browser can't start errand (${messageOf(error)}). Run "errand extension install" in a terminal.`, missing };
  }
}
