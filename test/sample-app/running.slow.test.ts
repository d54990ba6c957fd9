// The app as real processes. `npm start` comes first: it checks the types and builds the rest.
import { afterAll, afterEach, beforeAll, beforeEach, describe, expect, it } from '@jest/globals';
import { execFileSync, spawn } from 'node:child_process';
import { randomBytes } from 'node:crypto';
import { once } from 'node:events';
import pg from 'pg';
import { chromium } from 'playwright-core';
import request from 'supertest';
import { LAYOUT_NAMES } from '../../lib/browser.js';
import { createCodec } from '../../lib/core.js';
import { describeWith } from '../support/installed.js';
import { itOnPosix } from '../support/portable.js';
import { find, startPostgres } from '../support/servers.js';
import { DEFAULTS } from './environment.js';

const MAIN = [process.execPath, 'sample-app/dist/main.js'];
/** Windows has no process groups, and no way to start npm without a shell. */
const isWindows = process.platform === 'win32';
const running = new Set();

/** Starts a command in a process group of its own, and waits for the address that it prints. */
async function start([command, ...args], variables) {
  const env = { ...process.env, ...DEFAULTS, NO_COLOR: '1', ...variables };
  const child = spawn(command, args, { env, detached: !isWindows });
  const target = isWindows ? child.pid : -child.pid;
  const closed = once(child, 'close').then(() => running.delete(app));
  const app = { log: '', stop: (signal) => (process.kill(target, signal), closed) };
  running.add(app);
  app.url = await new Promise((resolve, reject) => {
    for (const stream of [child.stdout, child.stderr]) {
      stream.on('data', (text) => {
        const address = /Listening at (\S+) /.exec((app.log += text));
        if (address) resolve(address[1]);
      });
    }
    closed.then(() => reject(new Error(app.log)));
  });
  return Object.assign(app, { http: request(app.url) });
}

let app;
beforeAll(async () => {
  // On such a platform, the library refuses to boot without a worker ID that someone chose.
  const cloudRun = { K_SERVICE: 'orders', NODE_ENV: 'production' };
  if (isWindows) {
    execFileSync(process.execPath, ['node_modules/@nestjs/cli/bin/nest.js', 'build', 'sample-app']);
  }
  app = await start(isWindows ? MAIN : ['npm', 'start'], {
    ...cloudRun,
    SNOWFLAKE_EPOCH: '2024-01-01',
  });
}, 180_000);
afterAll(() => Promise.all([...running].map(({ stop }) => stop('SIGKILL'))));

const order = { items: [1, 2].map((quantity) => ({ sku: 'TEA', quantity })) };

it('serves orders on loopback with no database, key or worker ID set up', async () => {
  expect(app.url).toMatch(/^http:\/\/127\.0\.0\.1:\d+$/);
  const { body } = await app.http.post('/orders').send(order).expect(201);
  await app.http.get(`/orders/${body.id}/receipt`).expect(200, /"ord_/);
});

describeWith('chromium')('in a browser', () => {
  let browser, context, page, faults;
  const shown = (field) => page.locator(`#values .${field} .value`).allTextContents();
  const alert = () => page.textContent('[role=alert]');
  const ID = '175928847299117063';

  async function open(path = '/') {
    await page.goto(app.url + path);
    await page.waitForSelector('#values .timestamp');
  }

  async function paste(text) {
    await page.evaluate((copied) => navigator.clipboard.writeText(copied), text);
    await page.press('#id', 'End');
    await page.keyboard.press('ControlOrMeta+V');
  }

  async function clickNewId() {
    const before = page.url();
    await page.click('text=New ID');
    await page.waitForURL((url) => url.href !== before);
  }

  async function expectTimeAsTheAppReadsIt() {
    const { body } = await app.http.get(`/ids/${await page.inputValue('#id')}`).expect(200);
    await page.waitForSelector(`#values :text("${new Date(body.timestamp).toISOString()}")`);
  }

  beforeAll(async () => {
    browser = await chromium.launch({
      executablePath: find('chromium'),
      args: [
        '--disable-gpu',
        '--disable-quic',
        '--no-first-run',
        '--disable-background-networking',
        '--disable-component-update',
        '--disable-sync',
      ],
    });
    context = await browser.newContext({ permissions: ['clipboard-read', 'clipboard-write'] });
    page = await context.newPage();
    page.on('pageerror', (error) => faults.push(error.message));
    page.on(
      'request',
      (sent) => /^(data:|http:\/\/127\.0\.0\.1:)/.test(sent.url()) || faults.push(sent.url()),
    );
  });
  afterAll(() => browser.close());

  // No test may cause a script error, or a request to another host.
  beforeEach(() => void (faults = []));
  afterEach(async () => {
    await page.unrouteAll();
    expect(faults).toEqual([]);
  });

  describe('the inspector', () => {
    beforeAll(() => open());

    it.each(LAYOUT_NAMES)('reads an ID as the server does on %s', async (layout) => {
      const codec = createCodec({ layout });
      const id = String(BigInt(codec.rangeOf(1735689600000, 1735689600000).min) + 0x12b4c7n);
      await page.selectOption('#layout', layout);
      await page.fill('#id', id);

      const { timestamp, datacenterId, workerId, sequence, shard } = codec.parse(id);
      const fields = ['timestamp', 'datacenter', 'worker', 'sequence', 'shard'];
      expect(await Promise.all(fields.map(shown))).toEqual([
        [new Date(timestamp).toISOString()],
        datacenterId ? [`${datacenterId}`] : [],
        [`${workerId}`],
        [`${sequence}`],
        layout === 'sharded' ? [`${shard}`] : [],
      ]);
      expect(BigInt(`0b${await page.textContent('#bits')}`)).toBe(BigInt(id));
    });

    it('gives each field its own colour', async () => {
      await page.selectOption('#layout', 'sharded');
      await page.fill('#id', String(2n ** 63n - 1n));
      const colours = await page.$$eval('#bits span', (cells) =>
        cells.map((cell) => getComputedStyle(cell).backgroundColor),
      );
      const cellsOf = (colour) => colours.filter((each) => each === colour).length;
      expect([...new Set(colours)].map(cellsOf)).toEqual([41, 10, 6, 6]);
    });

    it('gives Discord’s own names for its fields', async () => {
      await page.selectOption('#layout', 'discord');
      await page.fill('#id', ID);
      expect(await page.textContent('#values .datacenter')).toContain('internal worker ID');
      expect(await page.textContent('#values .worker')).toContain('internal process ID');
      expect(await page.textContent('#values .sequence')).toContain('increment');
    });

    it.each([`${ID}n`, `${ID},`, `\`${ID}\``, `\u200b${ID}\u200b`, ` "${ID}", `, `="${ID}"`])(
      'reads %j in place of the ID that was there',
      async (text) => {
        await page.selectOption('#layout', 'discord');
        await page.fill('#id', '1');
        await paste(text);
        expect([await alert(), await shown('sequence')]).toEqual(['', ['7']]);
        expect(new URL(page.url()).searchParams.get('id')).toBe(ID);
      },
    );

    it.each([
      ['1.58549E+18', /spreadsheet has rounded/],
      ['1,585,490,000,000', /formatted as a number/],
      ['<b>7</b>', /Character 1 is “<”/],
      [`${ID} ${ID}`, /Character 19 is a space/],
      [`0${ID}`, /leading zero/],
      ['18446744073709551616', /too large/],
    ])('says what is wrong with %s', async (text, message) => {
      await page.fill('#id', text);
      expect(await alert()).toMatch(message);
      expect(await shown('worker')).toEqual([]);
    });

    it('warns of an ID that a spreadsheet may have cut to 15 digits', async () => {
      await page.fill('#id', '1541815603606030000');
      expect(await alert()).toMatch(/rounded to 15 digits/);
    });

    it('keeps the ID and the layout over a reload', async () => {
      await page.selectOption('#layout', 'discord');
      await paste(ID);
      await page.reload();
      await page.waitForSelector('text=2016-04-30T11:18:25.796Z');
      expect(await page.inputValue('#id')).toBe(ID);
    });

    it('keeps an ID that is pasted before the first request returns', async () => {
      const held = new Promise((resolve) => page.route('**/ids', resolve));
      await page.goto(app.url);
      const route = await held;
      await paste(ID);
      await expectTimeAsTheAppReadsIt();

      const lastReply = page.waitForEvent('requestfinished', (sent) => /health/.test(sent.url()));
      await route.continue();
      await lastReply;
      await page.evaluate(() => fetch('health'));
      expect(await page.inputValue('#id')).toBe(ID);
    });

    it('gives the server’s reason when it cannot issue an ID', async () => {
      await open();
      const json = { statusCode: 503, message: 'No ID can be issued now (LEASE_EXPIRED).' };
      await page.route('**/ids', (route) => route.fulfill({ status: 503, json }));
      await page.click('text=New ID');
      await page.waitForSelector('[role=alert]:not(:empty)');
      expect(await alert()).toContain(json.message);
    });

    it('reads new IDs by the app’s layout and epoch, also after a restart with others', async () => {
      await open();
      await expectTimeAsTheAppReadsIt();

      await app.stop('SIGKILL');
      app = await start(MAIN, { PORT: new URL(app.url).port, SNOWFLAKE_LAYOUT: 'sonyflake' });
      await clickNewId();
      await expectTimeAsTheAppReadsIt();
      expect(await page.textContent('#layout option:checked')).toBe('This app (sonyflake)');
    });
  });

  it('runs each Swagger operation with its prefilled values', async () => {
    await open();
    await page.click('text=API docs');
    await page.waitForSelector('.opblock');

    async function execute(name, values = {}) {
      const [method, path] = name.split(' ');
      const block = page.locator(`.opblock-${method.toLowerCase()}:has([data-path="${path}"])`);
      await block.locator('.opblock-summary-control').click();
      await block.getByText('Try it out').click();
      for (const [key, value] of Object.entries(values)) {
        await block.locator(`[data-param-name=${key}] input`).fill(value);
      }
      const [response] = await Promise.all([
        page.waitForResponse((reply) => reply.request().resourceType() === 'fetch'),
        block.getByRole('button', { name: 'Execute' }).click(),
      ]);
      executed.push(name);
      return { status: response.status(), body: await response.json() };
    }
    const executed = [];

    expect(await execute('POST /ids')).toMatchObject({ status: 201 });
    expect(await execute('GET /ids/{id}')).toMatchObject({ status: 200 });
    expect(await execute('GET /health')).toMatchObject({ status: 200 });
    const placed = await execute('POST /orders');
    expect(placed.status).toBe(201);
    expect((await execute('GET /orders')).body.orders[0]).toEqual(placed.body);
    // The example is a valid ID, which no order has.
    const missing = { status: 404, body: { message: 'No such order.' } };
    expect(await execute('GET /orders/{id}')).toMatchObject(missing);
    expect(await execute('GET /orders/{id}/receipt')).toMatchObject(missing);
    // A token has no example, because it depends on the key.
    const { body } = await app.http.get(`/orders/${placed.body.id}/receipt`);
    expect(await execute('GET /receipts/{token}', { token: body.id })).toEqual({
      status: 200,
      body,
    });
    expect(await page.locator('.opblock').count()).toBe(executed.length);
  });
});

describeWith('postgresql')('three replicas on one server', () => {
  let server, pool, replicas;

  beforeAll(async () => {
    server = await startPostgres();
    pool = new pg.Pool({ connectionString: server.url });
    const key = randomBytes(32).toString('base64');
    replicas = await Promise.all(
      [
        {},
        { PUBLIC_ID_KEYS: key },
        { PUBLIC_ID_KEYS: key, SNOWFLAKE_LEASE_URL: server.url, SNOWFLAKE_WORKER_ID: '8-15' },
      ].map((variables) => start(MAIN, { DATABASE_URL: server.url, ...variables })),
    );
  });
  afterAll(async () => {
    await pool.end();
    await server.stop();
  });

  it('lease different worker IDs', async () => {
    const statuses = await Promise.all(replicas.map(({ http }) => http.get('/health')));
    expect(statuses.map(({ body }) => body.workerSource)).toEqual(['lease', 'lease', 'lease']);
    expect(new Set(statuses.map(({ body }) => body.workerId)).size).toBe(3);
    expect(statuses[2].body.workerId >> 3).toBe(1);
  });

  it('share receipts under one key, and make none without it', async () => {
    const { id } = (await replicas[0].http.post('/orders').send(order)).body;
    await replicas[0].http.get(`/orders/${id}/receipt`).expect(501, /PUBLIC_ID_KEYS/);
    const { body } = await replicas[1].http.get(`/orders/${id}/receipt`).expect(200);
    await replicas[2].http.get(`/receipts/${body.id}`).expect(200, body);
  });

  it('store every acknowledged order once, though one is killed under load', async () => {
    const [victim] = replicas;
    const acknowledged = [];
    let byVictim = 0;
    let sinceKill = -Infinity;
    let sent = 0;

    async function client(replica) {
      while (sinceKill < 100) {
        const items = order.items.map((item) => ({ ...item, sku: `load-${sent++}` }));
        const response = await replica.http
          .post('/orders')
          .send({ items })
          .catch((error) => {
            if (replica !== victim || sinceKill < 0) throw error;
          });
        if (!response) return;
        expect(response.status).toBe(201);
        acknowledged.push(response.body);
        sinceKill++;
        if (replica === victim && ++byVictim === 50) {
          sinceKill = 0;
          await victim.stop('SIGKILL');
        }
      }
    }
    await Promise.all(replicas.flatMap((replica) => [1, 2, 3, 4, 5].map(() => client(replica))));

    const { rows } = await pool.query(`
      SELECT orders.id, order_items.id AS item, sku FROM orders
      LEFT JOIN order_items ON order_id = orders.id WHERE sku IS DISTINCT FROM 'TEA'`);
    const stored = new Map(rows.map(({ id, item, sku }) => [sku, `${id} ${item}`]));
    expect(stored.size).toBe(rows.length);
    // An order that the victim never acknowledged may be there too, but only whole.
    expect(new Set(rows.map(({ id }) => id)).size * 2).toBe(rows.length);
    const lost = acknowledged.filter(({ id, items }) =>
      items.some((item) => stored.get(item.sku) !== `${id} ${item.id}`),
    );
    expect(lost).toEqual([]);
    expect(acknowledged.length).toBeGreaterThanOrEqual(150);
  });

  itOnPosix('give the worker ID back on SIGTERM', async () => {
    const { workerId } = (await replicas[1].http.get('/health')).body;
    const leaseEnd = async () => {
      const sql = 'SELECT record FROM snowflake_leases WHERE slot = $1';
      return JSON.parse((await pool.query(sql, [workerId])).rows[0].record).untilMs;
    };
    // A renewal only moves the end later.
    const before = await leaseEnd();
    await replicas[1].stop('SIGTERM');
    expect(await leaseEnd()).toBeLessThan(before);
  });
});
