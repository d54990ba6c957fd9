// The app as real processes. `npm start` comes first: it checks the types and builds the rest.
import { afterAll, beforeAll, expect, it } from '@jest/globals';
import { spawn } from 'node:child_process';
import { randomBytes } from 'node:crypto';
import { once } from 'node:events';
import pg from 'pg';
import { chromium } from 'playwright-core';
import request from 'supertest';
import { PRESETS } from '../../lib/format/presets.js';
import { createCodec } from '../../lib/core.js';
import { describeWith } from '../support/installed.js';
import { find, startPostgres } from '../support/servers.js';
import { DEFAULTS } from './environment.js';

const running = new Set();

/** Starts a command in a process group of its own, and waits for the address that it prints. */
async function start([command, ...args], variables) {
  const env = { ...process.env, ...DEFAULTS, NO_COLOR: '1', ...variables };
  const child = spawn(command, args, { env, detached: true });
  const closed = once(child, 'close').then(() => running.delete(app));
  const app = { log: '', stop: (signal) => (process.kill(-child.pid, signal), closed) };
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
  app = await start(['npm', 'start'], { SNOWFLAKE_EPOCH: '2024-01-01' });
}, 180_000);
afterAll(() => Promise.all([...running].map(({ stop }) => stop('SIGKILL'))));

const order = { items: [1, 2].map((quantity) => ({ sku: 'TEA', quantity })) };

it('serves orders on loopback with no database or key set up', async () => {
  expect(app.url).toMatch(/^http:\/\/127\.0\.0\.1:\d+$/);
  const { body } = await app.http.post('/orders').send(order).expect(201);
  await app.http.get(`/orders/${body.id}/receipt`).expect(200, /"ord_/);
});

describeWith('chromium')('the page', () => {
  let browser, page;
  const faults = [];
  const shown = (field) => page.locator(`#values .${field} .value`).allTextContents();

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
    page = await browser.newPage();
    page.on('pageerror', (error) => faults.push(error.message));
    page.on('request', (sent) => sent.url().startsWith(app.url) || faults.push(sent.url()));
    await page.goto(app.url);
    await page.waitForSelector('#values .timestamp');
  });
  afterAll(() => browser.close());

  it.each(Object.keys(PRESETS))('decodes a pasted ID as the library does on %s', async (layout) => {
    const codec = createCodec({ layout });
    const hasDatacenter = 'datacenterBits' in PRESETS[layout];
    const parts = { timestamp: 1735689600000, datacenterId: +hasDatacenter, workerId: 21 };
    const id = codec.compose({ ...parts, sequence: 201 });
    await page.selectOption('#layout', layout);
    await page.fill('#id', ` "${id}" `);

    expect(await Promise.all(['timestamp', 'datacenter', 'worker', 'sequence'].map(shown))).toEqual(
      [
        [new Date(codec.parse(id).timestamp).toISOString()],
        hasDatacenter ? ['1'] : [],
        ['21'],
        ['201'],
      ],
    );
    const bits = await page.textContent('#bits');
    expect(bits).toBe(BigInt(id).toString(2).padStart(codec.layout.bits, '0'));
  });

  it.each([
    ['1.58549E+18', /spreadsheet has rounded/],
    ['<b>7</b>', /plain digits/],
    ['18446744073709551616', /too large/],
  ])('says what is wrong with %s', async (text, message) => {
    await page.fill('#id', text);
    expect(await page.textContent('[role=alert]')).toMatch(message);
    expect(await shown('worker')).toEqual([]);
  });

  it('makes an ID, reads it by the app’s own epoch, and colours each field', async () => {
    await page.fill('#id', '');
    await page.click('text=New ID');
    await page.waitForSelector('#values .timestamp');
    const { body } = await app.http.get(`/ids/${await page.inputValue('#id')}`).expect(200);
    expect(await shown('timestamp')).toEqual([new Date(body.timestamp).toISOString()]);

    await page.fill('#id', String(2n ** 63n - 1n));
    const colours = await page.$$eval('#bits span', (cells) =>
      cells.map((cell) => getComputedStyle(cell).backgroundColor),
    );
    const cellsOf = (colour) => colours.filter((each) => each === colour).length;
    expect([...new Set(colours)].map(cellsOf)).toEqual([41, 10, 12]);
  });

  it('shows Swagger UI, with no script error and no request to another host', async () => {
    await page.click('text=API docs');
    await page.waitForSelector('text=Place an order');
    expect(faults).toEqual([]);
  });
});

describeWith('postgresql')('three replicas on one server', () => {
  let server, pool, replicas;

  beforeAll(async () => {
    server = await startPostgres();
    pool = new pg.Pool({ connectionString: server.url });
    const key = randomBytes(32).toString('base64');
    replicas = await Promise.all(
      ['', key, key].map((PUBLIC_ID_KEYS) =>
        start([process.execPath, 'sample-app/dist/main.js'], {
          DATABASE_URL: server.url,
          PUBLIC_ID_KEYS,
        }),
      ),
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

  it('hand back the worker ID on SIGTERM, before the pool closes', async () => {
    const { workerId } = (await replicas[1].http.get('/health')).body;
    await replicas[1].stop('SIGTERM');
    const { rows } = await pool.query('SELECT record FROM snowflake_leases WHERE slot = $1', [
      workerId,
    ]);
    expect(JSON.parse(rows[0].record).untilMs).toBeLessThanOrEqual(Date.now());
  });
});
