// The applications, and for each task: how a person does it, the values of its replay, and what the application must hold afterwards.
// A check gives what it found and what it expects.
const { execFileSync, spawn } = require('node:child_process');
const { once } = require('node:events');
const fs = require('node:fs');
const net = require('node:net');
const os = require('node:os');
const path = require('node:path');
const { setTimeout: sleep } = require('node:timers/promises');

async function freePort() {
  const server = net.createServer().listen(0, '127.0.0.1');
  await once(server, 'listening');
  const { port } = server.address();
  await new Promise((closed) => server.close(closed));
  return port;
}

async function serve(program, args, port, cwd) {
  const child = spawn(program, args, { cwd, stdio: 'ignore' });
  const url = `http://127.0.0.1:${port}`;
  while (!(await fetch(url).then((reply) => reply.ok, () => false))) {
    if (child.exitCode !== null) throw new Error(`${program} ended`);
    await sleep(300);
  }
  return { url, dir: cwd, stop: () => child.kill() && once(child, 'exit') };
}

// Gitea, DokuWiki and Adminer

const appsProgram = path.resolve(process.env.SHARED ?? '../shared', 'apps', 'apps');
const repo = '/maintainer/storefront';

function startApps() {
  const dir = fs.mkdtempSync(path.join(os.tmpdir(), 'apps-'));
  execFileSync(appsProgram, ['up', dir], { stdio: 'ignore' });
  const info = JSON.parse(fs.readFileSync(path.join(dir, 'apps.json')));
  const find = (name) => path.join(dir, fs.readdirSync(dir, { recursive: true }).find((file) => file.endsWith(name)));
  const script = 'import json, sqlite3, sys; print(json.dumps(sqlite3.connect(sys.argv[1]).execute(sys.argv[2]).fetchall()))';
  fs.writeFileSync(path.join(info.files, 'other.log'), 'Another trace.\n');
  return {
    ...info,
    login: info.gitea.logins[0],
    flags: ['--allow', info.files],
    sql: (database, query) => JSON.parse(execFileSync('python3', ['-c', script, find(database), query])),
    read: (name) => fs.readFileSync(find(name), 'utf8'),
    stop() {
      execFileSync(appsProgram, ['down', dir], { stdio: 'ignore' });
      fs.rmSync(dir, { recursive: true });
    },
  };
}

const named = (h, name) => h.page.locator(`[name="${name}"]:visible`);
const rowOf = (h, text) => h.page.locator('tr', { has: h.page.getByText(text, { exact: true }) });
const commentBox = (h) => h.page.getByPlaceholder('Leave a comment').first();

async function signIn(h, app, userField) {
  await h.type(named(h, userField), app.login.username);
  await h.press('Tab');
  await h.write(app.login.password);
}

const enter = (h) => Promise.all([h.page.waitForEvent('load'), h.press('Enter')]);

const inGitea = (at, task) => ({
  start: (app) => `${app.gitea.url}/user/login?redirect_to=${at}`,
  ...task,
  async show(h, app) {
    await signIn(h, app, 'user_name');
    await enter(h);
    await task.show(h, app);
  },
  values: (app) => ({ site: app.gitea.url, password: app.login.password, ...task.values(app) }),
});

const inWiki = (id, task) => ({
  start: (app) => `${app.wiki.url}/doku.php?id=${id}&do=login`,
  ...task,
  async show(h, app) {
    await signIn(h, app, 'u');
    await h.go(h.button('Log In'));
    await task.show(h, app);
  },
  values: (app) => ({ site: app.wiki.url, password: app.login.password, ...task.values(app) }),
});

const inDatabase = (table, task) => ({
  start: (app) => app.db.url,
  ...task,
  async show(h, app) {
    await h.pick(named(h, 'auth[driver]'), 'SQLite');
    await signIn(h, app, 'auth[username]');
    await h.type(named(h, 'auth[db]'), 'shop.db');
    await h.go(h.button('Login'));
    await h.go(h.page.locator(`#tables a[href$="select=${table}"]`));
    await task.show(h, app);
  },
  values: (app) => ({ site: app.db.url, password: app.login.password, ...task.values(app) }),
});

const issueNumbered = (number) => `(SELECT id FROM issue WHERE repo_id = 1 AND "index" = ${number})`;

const realApps = {
  'gitea-new-issue': inGitea(`${repo}/issues`, {
    async show(h) {
      await h.go(h.link('New Issue'));
      await h.type(h.page.getByPlaceholder('Title'), 'Vouchers are charged twice');
      await h.type(commentBox(h), 'Seen today.');
      for (const [menu, item] of [['Labels', 'bug'], ['Milestone', 'v1.1']]) {
        const box = h.page.locator('.issue-sidebar-combo', { hasText: menu });
        await h.click(box.getByRole('combobox'));
        await h.click(box.getByRole('link', { name: item, exact: true }));
        await h.click(h.page.getByPlaceholder('Title'));
      }
      await h.tell('var label bug');
      await h.tell('var milestone v1.1');
      await h.go(h.button('Create Issue'));
    },
    values: () => ({ title: 'Search forgets filters', content: 'Since Monday.', label: 'enhancement', milestone: 'v2.0' }),
    check: (app) => [
      app.sql('gitea.db', `SELECT trim(i.content), l.name, m.name FROM issue i JOIN issue_label il ON il.issue_id = i.id JOIN label l ON l.id = il.label_id
        JOIN milestone m ON m.id = i.milestone_id WHERE i.name = 'Search forgets filters'`),
      [['Since Monday.', 'enhancement', 'v2.0']],
    ],
  }),
  'gitea-close-issue': inGitea(`${repo}/issues`, {
    async show(h) {
      await h.type(named(h, 'q'), 'coupon');
      await enter(h);
      await h.tell('var issue Coupon field rejects lower case');
      await h.go(h.link(/lower case/));
      await h.type(commentBox(h), 'Fixed in March.');
      await h.go(h.button('Close with Comment'));
    },
    values: () => ({ issue: 'Coupon field rejects trailing spaces', content: 'Trimmed now.' }),
    check: (app) => [
      app.sql('gitea.db', `SELECT "index", is_closed, (SELECT trim(content) FROM comment WHERE type = 0 AND issue_id = issue.id) FROM issue WHERE repo_id = 1 AND "index" IN (23, 47) ORDER BY 1`),
      [[23, 0, null], [47, 1, 'Trimmed now.']],
    ],
  }),
  'gitea-edit-file': inGitea(`${repo}/_edit/main/config/shop.ini`, {
    async show(h) {
      await h.click(h.page.locator('.view-line', { hasText: 'timeout_seconds' }).nth(1));
      await h.press('End', 'Backspace', 'Backspace', '4', '5');
      await h.type(named(h, 'commit_summary'), 'Wait longer');
      await h.tell('var seconds 45');
      await h.go(h.button('Commit Changes'));
    },
    values: () => ({ seconds: '90', commit_summary: 'Wait longer still' }),
    async check(app) {
      const headers = { Authorization: `Basic ${btoa(`${app.login.username}:${app.login.password}`)}` };
      const get = (at) => fetch(`${app.gitea.url}/api/v1/repos${repo}/${at}`, { headers });
      const [latest, former] = await (await get('commits?sha=main&limit=2')).json();
      const [now, before] = await Promise.all([latest, former].map(async ({ sha }) => (await get(`raw/config/shop.ini?ref=${sha}`)).text()));
      return [[now, latest.commit.message.trim()], [before.replace('EUR\ntimeout_seconds = 30', 'EUR\ntimeout_seconds = 90'), 'Wait longer still']];
    },
  }),
  'gitea-attach': inGitea(`${repo}/issues/31`, {
    async show(h, app) {
      await h.type(commentBox(h), 'Here is the trace.');
      // The system's file dialog is answered through the protocol, which makes the same events.
      const cdp = await h.page.context().newCDPSession(h.page);
      await cdp.send('Page.enable');
      await cdp.send('Page.setInterceptFileChooserDialog', { enabled: true });
      const [[{ backendNodeId }]] = await Promise.all([once(cdp, 'Page.fileChooserOpened'), h.click(h.button(/Drop files/))]);
      await cdp.send('DOM.setFileInputFiles', { backendNodeId, files: [`${app.files}/checkout-trace.log`] });
      await h.page.locator('.dz-success').waitFor();
      await h.go(h.button('Comment'));
    },
    values: (app) => ({ content: 'A second trace.', file: `${app.files}/other.log` }),
    check: (app) => [
      app.sql('gitea.db', `SELECT trim(c.content), a.name FROM comment c JOIN attachment a ON a.comment_id = c.id WHERE c.issue_id = ${issueNumbered(31)}`),
      [['A second trace.', 'other.log']],
    ],
  }),
  'wiki-edit': inWiki('store:hours', {
    async show(h) {
      await h.go(h.link(/Edit this page/));
      await h.click(h.page.locator('#wiki__text'));
      await h.press('Control+Home', ...Array(6).fill('ArrowDown'), 'End', 'ArrowLeft', 'ArrowLeft', ...Array(5).fill('Backspace'));
      await h.write('16:00');
      await h.tell('var closing 16:00');
      await h.type(h.page.locator('#edit__summary'), 'Open later');
      await h.go(h.button('Save'));
    },
    values: () => ({ closing: '17:30', edit_summary: 'Open later still' }),
    check: (app) => [
      [app.read('pages/store/hours.txt').match(/Saturday \| \S+/g), app.read('meta/store/hours.changes').includes('Open later still')],
      [['Saturday | 10:00-17:30', 'Saturday | 10:00-14:00'], true],
    ],
  }),
  'wiki-restore': inWiki('store:returns', {
    async show(h) {
      await h.go(h.link(/Old revisions/));
      await h.tell('var summary shorter window');
      await h.go(h.page.locator('li', { hasText: 'shorter window' }).getByRole('link', { name: 'Returns policy' }));
      await h.go(h.link(/Restore/));
    },
    values: () => ({ summary: 'approved wording' }),
    check: (app) => [/within 30 days[^]*We pay the return postage/.test(app.read('pages/store/returns.txt')), true],
  }),
  'db-insert': inDatabase('products', {
    async show(h) {
      await h.go(h.link('New item'));
      for (const [name, value] of Object.entries({ sku: 'ELM-BEN', name: 'Elm Bench', price_cents: '9900', stock: '4' })) await h.type(named(h, `fields[${name}]`), value);
      await h.go(h.button('Save'));
    },
    values: () => ({ sku: 'YEW-BOX', name: 'Yew Box', price_cents: '1550', stock: '31' }),
    check: (app) => [app.sql('shop.db', 'SELECT sku, name, price_cents, stock FROM products WHERE id > 48'), [['YEW-BOX', 'Yew Box', 1550, 31]]],
  }),
  'db-delete': inDatabase('coupons', {
    async show(h) {
      await h.click(rowOf(h, 'SPRING15').getByRole('checkbox'));
      await h.tell('var coupon SPRING15');
      await h.go(h.button('Delete'));
    },
    values: () => ({ coupon: 'WINTER25' }),
    check: (app) => [app.sql('shop.db', 'SELECT id FROM coupons ORDER BY id').flat(), [1, 2, 3, 4, 5, 6, 8]],
  }),
  'db-filter': inDatabase('orders', {
    async show(h) {
      await h.click(h.link('Search'));
      await h.pick(named(h, 'where[0][col]'), 'status');
      await h.type(named(h, 'where[0][val]'), 'refunded');
      await h.tell('var state refunded');
      await h.go(h.button('Select'));
      await h.go(h.link('total_cents'));
      await h.go(h.link('total_cents'));
      await h.click(h.page.locator('#table tbody tr').first().locator('td').nth(2), { clickCount: 3 });
      await h.tell('read reference');
    },
    values: () => ({ state: 'shipped' }),
    check: (app, result) => [result.values.reference, app.sql('shop.db', "SELECT reference FROM orders WHERE status = 'shipped' ORDER BY total_cents DESC")[0][0]],
  }),
  'cross-wiki-to-db': {
    start: (app) => `${app.wiki.url}/doku.php?id=store:prices&do=login`,
    async show(h, app) {
      await signIn(h, app, 'u');
      await enter(h);
      await h.tell('var state approved');
      await h.tell('read product Walnut Lamp');
      await h.tell('read price 72.50');
      await h.page.goto(app.db.url); // as the address bar does
      await inDatabase('products', { show: () => undefined }).show(h, app);
      await h.go(rowOf(h, 'Walnut Lamp').getByRole('link', { name: 'edit' }));
      await h.type(named(h, 'fields[price_cents]'), '7250');
      await h.go(h.button('Save'));
    },
    values: (app) => ({ site: app.wiki.url, site2: app.db.url, password: app.login.password, state: 'under review' }),
    check: (app) => [app.sql('shop.db', 'SELECT id FROM products WHERE price_cents IN (4100, 7250) AND id IN (14, 19, 20)').flat(), [14]],
  },
};

// Streamlit

const streamlitApp = `
import json
import streamlit as st

st.title("Workshop bookings")
with st.form("booking"):
    booking = {
        "name": st.text_input("Name"),
        "seats": st.number_input("Seats", min_value=1, max_value=20),
        "course": st.selectbox("Course", ["Pottery", "Weaving", "Joinery", "Printing"]),
        "extras": st.multiselect("Extras", ["Lunch", "Apron", "Parking"]),
        "level": st.radio("Level", ["Beginner", "Practised", "Expert"], horizontal=True),
        "hours": st.slider("Hours", 1, 10, 2),
        "remarks": st.text_area("Remarks"),
        "agreed": st.checkbox("I agree to the terms"),
    }
    if st.form_submit_button("Book"):
        with open("bookings.jsonl", "a") as file:
            print(json.dumps(booking), file=file)
        st.success(f"Booked for {booking['name']}")
`;

async function startStreamlit(home) {
  const [dir, port] = [fs.mkdtempSync(path.join(home, 'streamlit-')), await freePort()];
  fs.writeFileSync(path.join(dir, 'app.py'), streamlitApp);
  const options = ['--server.address=127.0.0.1', `--server.port=${port}`, '--server.headless=true', '--browser.gatherUsageStats=false', '--server.fileWatcherType=none'];
  return serve(process.env.STREAMLIT ?? 'streamlit', ['run', 'app.py', ...options], port, dir);
}

const streamlitForm = {
  start: (app) => app.url,
  async show(h) {
    const option = (name) => h.page.getByRole('option', { name, exact: true });
    await h.type(h.page.getByLabel('Name', { exact: true }), 'Ines');
    await h.type(h.page.getByLabel('Seats', { exact: true }), '3');
    await h.click(h.page.getByTestId('stSelectbox').getByRole('combobox'));
    await h.click(option('Weaving'));
    await h.click(h.page.getByTestId('stMultiSelect').getByRole('combobox'));
    await h.click(option('Lunch'));
    await h.press('Escape');
    await h.click(h.page.getByText('Practised'));
    await h.tell('var level Practised');
    const slider = h.page.getByTestId('stSlider');
    await slider.scrollIntoViewIfNeeded();
    const [thumb, track] = [await slider.getByRole('slider').boundingBox(), await slider.boundingBox()];
    await h.page.mouse.move(thumb.x + thumb.width / 2, thumb.y + thumb.height / 2);
    await h.page.mouse.down();
    await h.page.mouse.move(track.x + track.width * 0.55, thumb.y + thumb.height / 2, { steps: 8 });
    await h.page.mouse.up();
    await h.type(h.page.getByLabel('Remarks'), 'By the window');
    await h.click(h.page.getByText('I agree to the terms'));
    await h.click(h.button('Book'));
    await h.page.getByText('Booked for Ines').waitFor();
    await h.tell('assert Booked for Ines');
  },
  values: (app) => ({ site: app.url, name: 'Tomas', seats: '12', course: 'Printing', extras: 'Parking', level: 'Expert', hours: '9', remarks: 'Near the door' }),
  check: (app) => [
    fs.readFileSync(path.join(app.dir, 'bookings.jsonl'), 'utf8').trim().split('\n').map((line) => JSON.parse(line)),
    [{ name: 'Tomas', seats: 12, course: 'Printing', extras: ['Parking'], level: 'Expert', hours: 9, remarks: 'Near the door', agreed: true }],
  ],
};

// Node-RED

async function startNodeRed(home) {
  const [dir, port] = [fs.mkdtempSync(path.join(home, 'node-red-')), await freePort()];
  const settings = { uiHost: '127.0.0.1', uiPort: port, flowFile: 'flows.json', telemetry: { enabled: false, updateNotification: false }, editorTheme: { tours: false, palette: { catalogues: [] } } };
  const node = (id, name, y) => ({ id, z: 'tab', type: 'function', name, func: 'return msg;', outputs: 1, x: 220, y, wires: [[]] });
  fs.writeFileSync(path.join(dir, 'settings.js'), `module.exports = ${JSON.stringify(settings)}`);
  fs.writeFileSync(path.join(dir, 'flows.json'), JSON.stringify([{ id: 'tab', type: 'tab', label: 'Greenhouse' }, node('a', 'Scale heat', 100), node('b', 'Scale damp', 200)]));
  return serve(process.env.NODE_RED ?? 'node-red', ['--userDir', dir, '--settings', path.join(dir, 'settings.js'), '--no-telemetry'], port, dir);
}

const nodeRedEdit = {
  start: (app) => app.url,
  async show(h) {
    await h.click(h.page.locator('.red-ui-flow-node-group', { hasText: 'Scale heat' }), { clickCount: 2 });
    await h.tell('var node Scale heat');
    await h.type(h.page.locator('#node-input-name'), 'Double it');
    await h.type(h.page.locator('#node-input-func-editor .view-lines'), 'return null;');
    await h.click(h.page.locator('#node-dialog-ok'));
    await h.page.locator('.red-ui-tray').waitFor({ state: 'detached' });
    await h.click(h.page.locator('#red-ui-header-button-deploy'));
    await h.page.getByText('Successfully deployed').waitFor();
    await h.tell('var code return null;');
  },
  values: (app) => ({ site: app.url, node: 'Scale damp', name: 'Halve it', code: 'return { payload: msg.payload / 2 };' }),
  check: async (app) => [
    (await (await fetch(`${app.url}/flows`)).json()).filter(({ func }) => func).map(({ id, name, func }) => [id, name, func]),
    [['a', 'Scale heat', 'return msg;'], ['b', 'Halve it', 'return { payload: msg.payload / 2 };']],
  ],
};

const suites = [
  { start: startApps, tasks: realApps },
  { start: startStreamlit, tasks: { 'streamlit-form': streamlitForm } },
  { start: startNodeRed, tasks: { 'node-red-edit': nodeRedEdit } },
];

module.exports = { freePort, suites };
