import { afterAll, beforeAll, describe, expect, it, jest } from '@jest/globals';
import { Test } from '@nestjs/testing';
import { SnowflakeService } from 'nestjs-snowflake-id';
import { setTimeout as sleep } from 'node:timers/promises';
import request from 'supertest';
import { AppModule } from '../../sample-app/src/app.module.js';
import { servePages } from '../../sample-app/src/pages.js';
import { settings } from '../../sample-app/src/settings.js';
import { isRising } from '../support/boot.js';
import { DEFAULTS } from './environment.js';

let app, http, ids;
const tea = { sku: 'TEA', quantity: 2 };
const place = async (...items) => (await http.post('/orders').send({ items }).expect(201)).body;

beforeAll(async () => {
  // A layout of 64 bits can spell IDs that overflow BIGINT.
  Object.assign(process.env, DEFAULTS, { SNOWFLAKE_LAYOUT: 'discord', SNOWFLAKE_WORKER_ID: '7' });
  app = (
    await Test.createTestingModule({ imports: [AppModule] }).compile()
  ).createNestApplication();
  servePages(app);
  await app.listen(0, '127.0.0.1');
  http = request(await app.getUrl());
  ids = app.get(SnowflakeService);
});
afterAll(() => app.close());

describe('/ids', () => {
  it.each([
    ['', 1],
    ['?count=10000', 10_000],
  ])('makes IDs for %p', async (query, count) => {
    const { body } = await http.post(`/ids${query}`).expect(201);
    expect(Object.keys(body)).toEqual(['ids']);
    expect(body.ids).toHaveLength(count);
    expect(isRising(body.ids)).toBe(true);
  });

  it.each(['0', '-1', '1.5', '1e2', '0x10', 'abc', '', '10001', '1&count=2'])(
    'answers 400 to count=%s',
    async (count) => {
      const { body } = await http.post(`/ids?count=${count}`).expect(400);
      expect(body.message).toEqual([
        expect.stringMatching(/^\d+$/.test(count) ? /than/ : /integer/),
      ]);
    },
  );

  it('parses an ID, and refuses what is none', async () => {
    const parts = { timestamp: 1462015105796, datacenterId: 1, workerId: 0, sequence: 7 };
    await http.get('/ids/175928847299117063').expect(200, parts);
    await http.get('/ids/1.58549E+18').expect(400);
  });
});

describe('/orders', () => {
  it('stamps an order and its items, and returns it with every digit', async () => {
    const odd = { sku: `'); DROP TABLE orders; -- "茶" \\`, quantity: 1 };
    const order = await place(tea, odd);
    const id = expect.stringMatching(/^\d{19}$/);
    expect(order).toEqual({ id, items: [tea, odd].map((item) => ({ id, ...item })) });
    expect(new Set([order, ...order.items].map((each) => each.id)).size).toBe(3);
    await http.get(`/orders/${order.id}`).expect(200, order);
  });

  it('replaces IDs that the client chose', async () => {
    const { body } = await http.post('/orders').send({ id: '1', items: [{ id: '2', ...tea }] });
    expect([body.id, body.items[0].id].map((id) => ids.parse(id).workerId)).toEqual([7, 7]);
  });

  it.each([
    [undefined],
    [{ items: tea }],
    [{ items: [null] }],
    [{ items: [[tea]] }],
    [{ items: [tea], paid: true }],
    [{ items: [{ ...tea, quantity: 2 ** 31 }] }],
    [{ items: [{ ...tea, sku: 'a\0' }] }],
    [{ items: [{ ...tea, sku: '\ud800' }] }],
    [[{ items: [tea] }]],
  ])('answers 400 to %j', (body) => http.post('/orders').send(body).expect(400));

  it.each([
    [{}, 'items must be an array'],
    [{ items: [] }, 'items should not be empty'],
    [{ items: [{ ...tea, quantity: '2' }] }, 'items.0.quantity must be an integer number'],
    [{ items: [{ ...tea, quantity: 0 }] }, 'items.0.quantity must not be less than 1'],
    [{ items: [{ ...tea, sku: '   ' }] }, 'items.0.sku must not be blank'],
    [{ items: [{ ...tea, sku: 7 }] }, 'items.0.sku must be a string'],
  ])('gives the true cause alone for %j', async (order, cause) => {
    const { body } = await http.post('/orders').send(order).expect(400);
    expect(body.message).toEqual([cause]);
  });

  it('lists a whole day from its date to the same date', async () => {
    const { id } = await place(tea);
    const dayOf = (offset) =>
      new Date(ids.parse(id).timestamp + offset * 86_400_000).toISOString().slice(0, 10);
    const listed = async (from, to) =>
      (await http.get('/orders').query({ from, to }).expect(200)).body.orders[0]?.id;
    expect(await listed(dayOf(0), dayOf(0))).toBe(id);
    expect(await listed(dayOf(-1), dayOf(-1))).not.toBe(id);
    expect(await listed(dayOf(1), dayOf(1))).toBeUndefined();
  });

  it.each(['1', '18446744073709551615'])('has no order %s', (id) =>
    http.get(`/orders/${id}`).expect(404),
  );

  it('lists by cursor and by time range, newest first', async () => {
    const orders = [];
    for (let made = 0; made < 4; made++) {
      await sleep(3);
      orders.unshift(await place(tea));
    }
    const times = orders.map(({ id }) => new Date(ids.parse(id).timestamp).toISOString());
    const list = (query) => http.get('/orders').query(query);

    const first = { orders: orders.slice(0, 2), nextCursor: orders[1].id };
    await list({ limit: 2 }).expect(200, first);
    const last = { orders: orders.slice(2), nextCursor: null };
    await list({ limit: 2, from: times[3], cursor: first.nextCursor }).expect(200, last);
    const middle = { orders: orders.slice(1, 3), nextCursor: null };
    await list({ from: times[2], to: times[1] }).expect(200, middle);
    await list({ to: '1960-01-01' }).expect(200, { orders: [], nextCursor: null });
  });

  it.each([
    'cursor=abc',
    'cursor=18446744073709551615',
    'limit=101',
    'from=2025-02-30',
    'from=2025-01-01T00:00',
    'from=2025-01-02&to=2025-01-01',
  ])('answers 400 to ?%s', (query) => http.get(`/orders?${query}`).expect(400));
});

describe('receipts', () => {
  it('shows an order under a public ID, and takes no other', async () => {
    const { id } = await place(tea);
    const { body } = await http.get(`/orders/${id}/receipt`).expect(200);
    expect(body).toEqual({ id: expect.stringMatching(/^ord_\w{22}$/), items: [tea] });
    await http.get(`/receipts/${body.id}`).expect(200, body);
    await http.get(`/receipts/${id}`).expect(400);
    await http.get(`/receipts/${ids.toPublicId(id, 'usr')}`).expect(400);
  });
});

describe('settings', () => {
  function read(variables) {
    const replaced = jest.replaceProperty(process, 'env', variables);
    try {
      return settings();
    } finally {
      replaced.restore();
    }
  }

  it('makes a new key at each start, and none for a database that outlives it', () => {
    expect(read({}).publicIdKeys).not.toEqual(read({}).publicIdKeys);
    expect(read({ DATABASE_URL: 'postgres://127.0.0.1/orders' }).publicIdKeys).toBeUndefined();
  });

  it('reads values as people type them', () => {
    expect(read({ PORT: ' 8080\r', DATABASE_URL: ' ', PUBLIC_ID_KEYS: 'new, old,' })).toEqual({
      port: 8080,
      workerId: 'hostname',
      publicIdKeys: ['new', 'old'],
    });
    expect(read({ PORT: '' }).port).toBe(3000);
    expect(() => read({ PORT: '80a' })).toThrow("Invalid PORT: '80a'");
    expect(() => read({ DATABASE_URL: 'orders' })).toThrow('Invalid DATABASE_URL');
  });
});

describe('/docs', () => {
  it('documents stamped IDs as read-only strings', async () => {
    await http.get('/docs').expect(200, /swagger-ui/);
    const { schemas } = (await http.get('/docs-json')).body.components;
    expect(schemas.Order.properties.id).toMatchObject({ type: 'string', readOnly: true });
    expect(Object.keys(schemas.ReceiptItem.properties)).toEqual(['sku', 'quantity']);
  });
});

describe('/health', () => {
  it('gives the status, and 503 everywhere while no ID can be issued', async () => {
    await http.get('/health').expect(200, ids.status());

    const clock = jest.spyOn(Date, 'now').mockReturnValue(Date.now() - 3_600_000);
    try {
      await http.get('/health').expect(503, /CLOCK_BACKWARDS/);
      // The page shows this message.
      const { body } = await http.post('/ids').expect(503);
      expect(body.message).toContain('CLOCK_BACKWARDS');
      await http
        .post('/orders')
        .send({ items: [tea] })
        .expect(503);
    } finally {
      clock.mockRestore();
    }
  });
});
