// Compiles the recipes of docs/databases.md and docs/operations.md, and runs them.
import { execFileSync } from 'node:child_process';
import { mkdirSync, readFileSync, rmSync, symlinkSync, writeFileSync } from 'node:fs';
import { dirname, join } from 'node:path';
import { afterAll, beforeAll, expect, test } from '@jest/globals';
import { metrics } from '@opentelemetry/api';
import { MeterProvider, MetricReader } from '@opentelemetry/sdk-metrics';
import { eq, relations } from 'drizzle-orm';
import { drizzle as onMysql } from 'drizzle-orm/mysql2';
import { drizzle as onPostgres } from 'drizzle-orm/node-postgres';
import mysql from 'mysql2/promise';
import pg from 'pg';
import { DataSource } from 'typeorm';
import { SnowflakeModule, SnowflakeService } from '../../../../../dist/esm/index.js';
import { compile, service, T } from '../../../../support/boot.js';
import { describeWith } from '../../../../support/installed.js';
import { startMariaDb, startPostgres } from '../../../../support/servers.js';

const ID = '1785223470585921538';
const here = (path) => join(process.cwd(), 'test/e2e/stack/integrations', path);

function node(args, env = {}) {
  const options = { cwd: here('.'), env: { ...process.env, ...env }, encoding: 'utf8' as const };
  return execFileSync(process.execPath, args, options);
}

function link(target, path) {
  rmSync(here(path), { force: true });
  mkdirSync(dirname(here(path)), { recursive: true });
  symlinkSync(here(target), here(path));
}

const copy = (from, to, edit = (code) => code) =>
  writeFileSync(here(to), edit(readFileSync(here(from), 'utf8')));

beforeAll(() => {
  link('../../../..', 'node_modules/nestjs-snowflake-id');
  // Generating needs no schema engine, but Prisma would download one unless it is given a program.
  node(['node_modules/prisma/build/index.js', 'generate', '--schema', 'recipes/schema.prisma'], {
    PRISMA_SCHEMA_ENGINE_BINARY: process.execPath,
    CHECKPOINT_DISABLE: '1',
  });
  node(['../../../../node_modules/typescript/bin/tsc']);
}, 180_000);

test.each([
  [11, 'terminus-11'],
  [12, '@nestjs/terminus'],
])('Terminus %i answers 503 for as long as IDs cannot be issued', (major, folder) => {
  link(`node_modules/${folder}`, `dist/${major}/node_modules/@nestjs/terminus`);
  copy('dist/terminus.js', `dist/${major}/terminus.js`);
  const up = [200, { status: 'ok', info: { snowflake: { status: 'up', workerId: 0 } } }];
  const snowflake = { status: 'down', error: { code: 'CLOCK_BACKWARDS' }, driftMs: 60_000 };
  const replies = JSON.parse(node(['probe-health.js', `dist/${major}/terminus.js`]));
  expect(replies).toMatchObject([up, [503, { status: 'error', error: { snowflake } }], up]);
});

test('OpenTelemetry collects the status', async () => {
  const reader = new (class extends MetricReader {
    async onForceFlush() {}
    async onShutdown() {}
  })();
  metrics.setGlobalMeterProvider(new MeterProvider({ readers: [reader] }));
  const { SnowflakeMetrics } = await import('./dist/metrics.js');
  let now = T;
  const module = await compile({
    imports: [SnowflakeModule.forRoot({ workerId: 1, clock: () => now })],
    providers: [SnowflakeMetrics],
  });
  module.get(SnowflakeService).nextIds(2);
  now -= 25;
  module.get(SnowflakeService).nextId();

  const [scope] = (await reader.collect()).resourceMetrics.scopeMetrics;
  const values = scope.metrics.map((metric) => [
    metric.descriptor.name,
    metric.dataPoints[0].value,
  ]);
  expect(Object.fromEntries(values)).toEqual({
    'snowflake.issued': 3,
    'snowflake.clock_steps': 1,
    'snowflake.waits': 0,
    'snowflake.drift': 25,
    'snowflake.healthy': 1,
    'snowflake.lease_at_risk': 0,
  });
});

const DRIZZLE_TABLES = [
  'CREATE TABLE orders (id bigint PRIMARY KEY, sku text NOT NULL)',
  'CREATE TABLE items (id bigint PRIMARY KEY, order_id bigint)',
];

async function expectDrizzleToFillAndRead(db, { orders, items }) {
  const ids = await service({ workerId: 7 });
  for (const table of DRIZZLE_TABLES) await db.execute(table);
  await db.insert(orders).values({ id: ID, sku: 'a' });
  await db.insert(items).values([{ orderId: ID }, { orderId: ID }]);
  const rows = await db.select().from(items).innerJoin(orders, eq(items.orderId, orders.id));
  expect(rows.map((row) => row.orders.id)).toEqual([ID, ID]);
  expect(rows.map((row) => ids.parse(row.items.id).workerId)).toEqual([7, 7]);
}

describeWith('postgresql')('on PostgreSQL', () => {
  let server, pool;
  beforeAll(async () => {
    server = await startPostgres('-F');
    pool = new pg.Pool({ connectionString: (process.env.DATABASE_URL = server.url) });
  });
  afterAll(() => pool.end().then(() => server.stop()));

  test('TypeORM', async () => {
    const { AppModule, Order } = await import('./dist/typeorm.js');
    const module = await compile({ imports: [AppModule] });
    const source = module.get(DataSource);
    await source.synchronize();
    const { id } = await source.manager.save(Order, { customerId: ID });
    expect(module.get(SnowflakeService).isValid(id)).toBe(true);
    expect((await pool.query('SELECT * FROM orders')).rows).toEqual([{ id, customerId: ID }]);
    await pool.query('DROP TABLE orders');
  });

  test('Drizzle is exact, and throws where a nested query rounds', async () => {
    const { orders, items } = await import('./dist/drizzle.js');
    const itemRelations = relations(items, ({ one }) => ({
      order: one(orders, { fields: [items.orderId], references: [orders.id] }),
    }));
    const db = onPostgres(pool, { schema: { orders, items, itemRelations } });
    await expectDrizzleToFillAndRead(db, { orders, items });
    await expect(db.query.items.findMany({ with: { order: true } })).rejects.toThrow('rounded');
  });

  test('Prisma', async () => {
    const { OrdersService } = await import('./dist/prisma.js');
    await pool.query(`CREATE TABLE "Order" (id bigint PRIMARY KEY);
      CREATE TABLE "Item" (id bigint PRIMARY KEY, sku text, "orderId" bigint REFERENCES "Order")`);
    const module = await compile({
      imports: [SnowflakeModule.forRoot({ workerId: 7 })],
      providers: [OrdersService],
    });
    const { id } = await module.get(OrdersService).create(['a', 'b']);
    const { items } = await module.get(OrdersService).find(`${id}`);
    const { rows } = await pool.query('SELECT id, "orderId" FROM "Item"');
    expect(rows).toHaveLength(2);
    expect(items.map((item) => ({ id: `${item.id}`, orderId: `${id}` }))).toEqual(rows);
    expect(module.get(SnowflakeService).parse(id).workerId).toBe(7);
  });
});

describeWith('mariadb-server')('on MariaDB', () => {
  let server;
  beforeAll(async () => void (server = await startMariaDb()));
  afterAll(() => server.stop());

  test("Drizzle is exact with mysql2's two options, and throws without them", async () => {
    copy('dist/drizzle.js', 'dist/drizzle-mysql.js', (code) =>
      code.replace('pg-core', 'mysql-core').replaceAll('pgTable', 'mysqlTable'),
    );
    const schema = await import('./dist/drizzle-mysql.js');
    const options = { supportBigNumbers: true, bigNumberStrings: true };
    const exact = await mysql.createConnection({ uri: server.url, ...options });
    const rounding = await mysql.createConnection(server.url);
    try {
      await expectDrizzleToFillAndRead(onMysql(exact), schema);
      await expect(onMysql(rounding).select().from(schema.orders)).rejects.toThrow('rounded');
    } finally {
      await Promise.all([exact.end(), rounding.end()]);
    }
  });
});
