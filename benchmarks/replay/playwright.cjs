// The steps of four recorded procedures, written by hand for Playwright. Usage: node playwright.cjs APPS_DIR TASK SKU
const {chromium} = require('playwright-core');
const [folder, task, sku] = process.argv.slice(2);
const info = require(`${folder}/apps.json`);
const {username, password} = info.gitea.logins[0];

/** @param {import('playwright-core').Page} page */
function tasks(page) {
  const link = (name) => page.getByRole('link', {name, exact: typeof name === 'string'}).first();
  const button = (name) => page.getByRole('button', {name, exact: true}).first();
  const field = (name) => page.locator(`[name="${name}"]`);
  const go = (target) => Promise.all([page.waitForEvent('load'), target.click()]);
  const table = async (name) => {
    await page.goto(info.db.url);
    await field('auth[driver]').selectOption('sqlite');
    await field('auth[db]').fill('shop.db');
    await field('auth[username]').fill(username);
    await field('auth[password]').fill(password);
    await go(button('Login'));
    await go(page.locator(`#tables a[href$="select=${name}"]`));
  };
  return {
    async 'wiki-search'() {
      await page.goto(info.wiki.url);
      await page.getByPlaceholder('Search').fill('ribbon');
      await Promise.all([page.waitForEvent('load'), page.keyboard.press('Enter')]);
      await go(link('Printer supplies'));
      return (await page.locator('.page').innerText()).match(/one takes ribbon (\S+)/)[1];
    },
    async 'db-filter'() {
      await table('orders');
      await link('Search').click();
      await field('where[0][col]').selectOption('status');
      await field('where[0][val]').fill('refunded');
      await go(button('Select'));
      await go(link('total_cents'));
      await go(link('total_cents'));
      const cells = page.locator('#table tbody tr').first().locator('td');
      const reference = await cells.nth(2).innerText();
      await go(cells.nth(3).getByRole('link'));
      return `${reference} ${await cells.nth(3).innerText()}`;
    },
    async 'db-insert'() {
      await table('products');
      await go(link('New item'));
      for (const [name, value] of Object.entries({sku, name: 'Cherry Bench', price_cents: '12900', stock: '12'})) await field(`fields[${name}]`).fill(value);
      await go(button('Save'));
      return page.getByText('has been inserted').innerText();
    },
    async 'gitea-new-issue'() {
      await page.goto(`${info.gitea.url}/maintainer/storefront`);
      await go(link('Sign In'));
      await field('user_name').fill(username);
      await field('password').fill(password);
      await go(button('Sign In'));
      await go(link(/^Issues \d/));
      await go(link('New Issue'));
      await page.getByPlaceholder('Title').fill('Gift cards are charged twice');
      await page.getByPlaceholder('Leave a comment').first().fill('Seen on two orders today.');
      for (const [menu, item] of [['Labels', 'bug'], ['Milestone', 'v1.1']]) {
        const box = page.locator('.issue-sidebar-combo', {hasText: menu});
        await box.getByRole('combobox').click();
        await box.getByRole('link', {name: item, exact: true}).click();
        await page.getByPlaceholder('Title').click();
      }
      await go(button('Create Issue'));
      return page.locator('h1', {hasText: 'Gift cards'}).innerText();
    },
  };
}

(async () => {
  const browser = await chromium.launch({executablePath: process.env.CHROMIUM, chromiumSandbox: process.getuid() !== 0});
  console.log(await tasks(await browser.newPage())[task]());
  await browser.close();
})();
