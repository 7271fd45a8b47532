// Shows each task once to `errand record` with real mouse and key events, and replays it with other values and no model
// on freshly started applications, whose own data give the verdict.
//
// Usage: node show.cjs [--fast] [--keep DIR] [TASK...]
// It needs a display (xvfb-run will do) and playwright-core on NODE_PATH. ERRAND names the binary, SHARED the folder with apps/,
// STREAMLIT and NODE_RED those programs. --fast leaves no pause between the events, which no hand could do.
const { spawn, spawnSync } = require('node:child_process');
const { once } = require('node:events');
const fs = require('node:fs');
const os = require('node:os');
const path = require('node:path');
const { setTimeout: sleep } = require('node:timers/promises');
const { parseArgs } = require('node:util');
const { chromium } = require('playwright-core');
const { freePort, suites } = require('./suites.cjs');

const { values: flags, positionals: wanted } = parseArgs({ allowPositionals: true, options: { fast: { type: 'boolean' }, keep: { type: 'string' } } });
const errand = path.resolve(process.env.ERRAND ?? 'bin/errand');
const home = flags.keep ?? fs.mkdtempSync(path.join(os.tmpdir(), 'show-'));
const env = { ...process.env, ERRAND_HOME: home };

/** A person at the window. Locators only find places: all input is the mouse's and the keyboard's. */
function handAt(page, terminal) {
  const pause = (millis) => (flags.fast ? undefined : sleep(millis));
  const role = (kind) => (name) => page.getByRole(kind, { name, exact: typeof name === 'string' }).first();
  const hand = {
    page,
    link: role('link'),
    button: role('button'),
    async click(target, how = {}) {
      await target.hover({ position: how.position });
      await pause(250);
      await target.click({ delay: flags.fast ? 0 : 70, ...how });
      await pause(300);
    },
    go: (target) => Promise.all([page.waitForEvent('load'), hand.click(target)]),
    write: (text) => page.keyboard.type(text, { delay: flags.fast ? 0 : 25 }),
    async press(...keys) {
      for (const key of keys) await page.keyboard.press(key, { delay: flags.fast ? 0 : 40 });
    },
    async type(target, text) {
      await hand.click(target);
      await hand.press('Control+a');
      await hand.write(text);
    },
    /** Chooses in a native list by typing the option's first letters. */
    async pick(target, letters) {
      await hand.click(target);
      await sleep(300); // its window is the browser's, and can't be waited for
      await hand.write(letters);
      await hand.press('Enter');
    },
    /** Types a command at errand's prompt. */
    async tell(command) {
      const answered = terminal.next(/Marked|^! /m);
      terminal.child.stdin.write(`${command}\n`);
      await answered;
    },
  };
  return hand;
}

async function show(id, task, app) {
  const port = await freePort();
  fs.writeFileSync(path.join(home, 'config.toml'), `[browser]\nargs = ["--remote-debugging-port=${port}"]\n`);
  const child = spawn(errand, ['record', id, '--url', task.start(app)], { env });
  const closed = once(child, 'close');
  let said = '';
  for (const stream of [child.stdout, child.stderr]) stream.on('data', (data) => (said += data));
  const next = async (pattern) => {
    for (const from = said.length; !pattern.test(said.slice(from)); await sleep(50)) if (child.exitCode !== null) throw new Error(said);
  };
  await next(/Recording\./);
  const browser = await chromium.connectOverCDP(`http://127.0.0.1:${port}`, { noDefaults: true });
  const [page] = browser.contexts()[0].pages();
  page.on('dialog', (dialog) => sleep(300).then(() => dialog.accept()));
  let failure;
  await task.show(handAt(page, { child, next }), app).catch(async (error) => {
    failure = error;
    await page.screenshot({ path: path.join(home, `${id}.png`) });
  });
  child.stdin.write('\n');
  const [status] = await closed;
  fs.writeFileSync(path.join(home, `${id}.log`), said);
  if (failure || status !== 0) throw failure ?? new Error(said);
}

function replay(id, task, app) {
  fs.writeFileSync(path.join(home, 'config.toml'), '');
  const values = Object.entries(task.values(app)).flatMap(([name, value]) => ['--var', `${name}=${value}`]);
  const run = spawnSync(errand, ['replay', id, ...values, '--headless', '--no-model', '--yes', '--json', ...(app.flags ?? [])], { env, encoding: 'utf8' });
  if (run.status !== 0) throw new Error(run.stderr);
  return JSON.parse(run.stdout);
}

async function main() {
  fs.mkdirSync(home, { recursive: true });
  let [passed, all] = [0, 0];
  for (const suite of suites) {
    const tasks = Object.entries(suite.tasks).filter(([id]) => wanted.length === 0 || wanted.includes(id));
    if (tasks.length === 0) continue;
    const failures = new Map();
    let app = await suite.start(home);
    for (const [id, task] of tasks) await show(id, task, app).catch((error) => failures.set(id, error));
    await app.stop();
    app = await suite.start(home);
    for (const [id, task] of tasks) {
      all++;
      try {
        if (failures.has(id)) throw failures.get(id);
        const result = replay(id, task, app);
        const [got, expected] = (await task.check(app, result)).map((value) => JSON.stringify(value));
        if (got !== expected) throw new Error(`the replay was done, but the app has ${got}, and not ${expected}`);
        console.log(`pass ${id}: ${result.steps} steps`);
        passed++;
      } catch (error) {
        console.log(`FAIL ${id}: ${error.message}`);
      }
    }
    await app.stop();
  }
  console.log(`${passed} of ${all}; the procedures are in ${home}`);
  process.exit(passed === all ? 0 : 1);
}

main();
