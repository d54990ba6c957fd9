// Runs the code and the SQL of docs/sharding.md.
import { readFileSync } from 'node:fs';
import { crc32 } from 'node:zlib';
import { afterAll, afterEach, beforeAll, expect, test } from '@jest/globals';
import { SnowflakeModule, SnowflakeService } from 'nestjs-snowflake-id';
import { createCodec } from 'nestjs-snowflake-id/core';
import { SnowflakeSubscriber } from 'nestjs-snowflake-id/typeorm';
import pg from 'pg';
import { DataSource } from 'typeorm';
import { compile, T } from '../support/boot.js';
import { describeWith } from '../support/installed.js';
import { startPostgres } from '../support/servers.js';
import { load, nameBlocks, statementsOf } from './pages.js';

const page = nameBlocks('docs/sharding.md', [
  'module',
  'tables',
  'shop',
  'cleanUp',
  'partitions',
  'partitionQueries',
  'entities',
  'keyCheck',
  'textKeys',
  'oldOrders',
]);
const { snowflake } = await load('sharded-module', page.module);
const { Shop } = await load('shop', page.shop);

const range = (length) => Array.from({ length }, (_, at) => at);
const start = async (module = snowflake) =>
  (await compile({ imports: [module] })).get(SnowflakeService);

test('the hash vectors are true', () => {
  const text = readFileSync('docs/sharding.md', 'utf8');
  const vectors = [...text.matchAll(/^\| `(.+)` +\| (\d+) +\| (\d+) +\|$/gm)];
  expect(vectors).toHaveLength(4);
  for (const [, key, hash, shard] of vectors) {
    expect(crc32(key.replace(/[A-Z]/g, (letter) => letter.toLowerCase()))).toBe(Number(hash));
    expect(createCodec({ layout: 'sharded' }).shardOf(key, 64)).toBe(Number(shard));
  }
});

test('replicas on classic and on sharded repeat no ID, and old orders are asked for everywhere', async () => {
  const { databasesOf } = await load('old-orders', page.oldOrders);
  const classic = await start(SnowflakeModule.forRoot());
  const oldIds = classic.nextIds(5000);
  const sharded = await start();
  const newIds = range(500).map((shardKey) => {
    oldIds.push(...classic.nextIds(10));
    return sharded.nextId({ shardKey });
  });
  expect(new Set([...oldIds, ...newIds]).size).toBe(10_500);

  const { timestamp, workerId } = classic.parse(oldIds[0]);
  expect(sharded.parse(oldIds[0])).toMatchObject({ timestamp, workerId });
  const [databases, keyedSince] = [range(4), new Date(sharded.parse(newIds[499]).timestamp)];
  expect(databasesOf(sharded, databases, oldIds[0], keyedSince)).toEqual(databases);
  expect(databasesOf(sharded, databases, newIds[499], keyedSince)).toEqual([499 % 4]);
});

describeWith('postgresql')('on PostgreSQL', () => {
  let server, admin;
  const pools = [];
  const urlOf = (name) => server.url.replace(/postgres$/, name);
  beforeAll(async () => {
    server = await startPostgres('-F');
    admin = new pg.Pool({ connectionString: server.url });
  });
  const disconnect = () => Promise.all(pools.splice(0).map((pool) => pool.end()));
  afterEach(disconnect);
  afterAll(() => admin.end().then(() => server.stop()));

  function connect(name) {
    pools.push(new pg.Pool({ connectionString: urlOf(name), max: 1 }));
    return pools.at(-1);
  }

  async function create(name, sql) {
    await admin.query(`CREATE DATABASE ${name}`);
    const pool = connect(name);
    await pool.query(sql);
    return pool;
  }

  async function openShop(databases) {
    const providers = [Shop, { provide: 'DATABASES', useValue: databases }];
    return (await compile({ imports: [snowflake], providers })).get(Shop);
  }

  async function fillShop(shop, userIds) {
    const orders = [];
    for (const user_id of userIds) {
      for (const sku of ['a', 'b', 'c']) {
        orders.push({ id: await shop.createOrder(user_id, sku), user_id, sku });
      }
    }
    return orders;
  }

  const createUsers = (shop) => Promise.all(range(40).map((at) => shop.createUser(`user ${at}`)));

  async function expectOneQueryToFindEach(shop, databases, orders) {
    let queries = 0;
    for (const pool of databases) pool.on('acquire', () => queries++);
    for (const order of orders) {
      expect(await shop.findOrder(order.id)).toEqual(order);
      const ofUser = orders.filter(({ user_id }) => user_id === order.user_id);
      expect(await shop.findOrdersOf(order.user_id)).toEqual(ofUser);
    }
    expect(queries).toBe(2 * orders.length);

    const stored = await Promise.all(databases.map((pool) => pool.query('SELECT FROM orders')));
    const counts = stored.map(({ rowCount }) => rowCount);
    expect(counts.reduce((sum, count) => sum + count)).toBe(orders.length);
    expect(Math.min(...counts)).toBeGreaterThan(orders.length / databases.length / 2);
  }

  test('orders are found by ID or by user in four databases, and then in eight', async () => {
    const four = await Promise.all(range(4).map((at) => create(`shop_${at}`, page.tables)));
    let shop = await openShop(four);
    const userIds = await createUsers(shop);
    const orders = await fillShop(shop, userIds);
    await expectOneQueryToFindEach(shop, four, orders);

    await disconnect();
    for (const at of range(4)) {
      await admin.query(`CREATE DATABASE shop_${at + 4} TEMPLATE shop_${at}`);
    }
    const eight = range(8).map((at) => connect(`shop_${at}`));
    shop = await openShop(eight);
    orders.push(...(await fillShop(shop, userIds)));
    for (const [at, pool] of eight.entries()) {
      for (const sql of statementsOf(page.cleanUp)) await pool.query(sql, [at]);
    }
    await expectOneQueryToFindEach(shop, eight, orders);
  });

  test('a partitioned table routes as shardOf does, and reads one partition', async () => {
    const pool = await create('partitioned', page.partitions);
    const shop = await openShop([pool]);
    const ids = await start();
    const orders = await fillShop(shop, ids.nextIds(8));
    const [byId, byUser] = statementsOf(page.partitionQueries);

    for (const order of orders) {
      for (const [sql, value] of [
        [byId, order.id],
        [byUser, order.user_id],
      ]) {
        expect((await pool.query(sql, [value])).rows).toContainEqual(order);
        const plan = JSON.stringify((await pool.query(`EXPLAIN ${sql}`, [value])).rows);
        const partitions = new Set(plan.match(/orders_\d/g));
        expect(partitions).toEqual(new Set([`orders_${ids.shardOf(order.id, 4)}`]));
      }
    }
    const stray = [ids.nextId({ shardKey: 1 }), 2];
    await expect(pool.query('INSERT INTO orders VALUES ($1, $2)', stray)).rejects.toThrow('check');
  });

  test("TypeORM puts an order and its lines on the user's shard", async () => {
    const { Order, Line } = await load('sharded-entities', page.entities);
    const ids = await start();
    const source = await new DataSource({
      type: 'postgres',
      url: server.url,
      entities: [Order, Line],
      subscribers: [SnowflakeSubscriber],
      synchronize: true,
    }).initialize();
    const order = await source.manager
      .save(Order, { userId: '42', lines: [{}, {}] })
      .finally(() => source.destroy());
    expect([order, ...order.lines].map(({ id }) => ids.parse(id).shard)).toEqual([42, 42, 42]);
  });

  test('the check shows uneven keys, and text keys spread them', async () => {
    const { newOrderId, databaseOfUser } = await load('text-keys', page.textKeys);
    const pool = await create('uneven', page.tables);
    const userIds = range(400).map((at) => createCodec().compose({ timestamp: T + at }));
    await pool.query("INSERT INTO users SELECT unnest($1::bigint[]), ''", [userIds]);
    expect((await pool.query(page.keyCheck)).rows).toEqual([{ shard: '0', count: '400' }]);

    const ids = await start();
    const databases = userIds.map((userId) => databaseOfUser(ids, userId));
    expect(userIds.map((userId) => Number(BigInt(newOrderId(ids, userId)) % 4n))).toEqual(
      databases,
    );
    const counts = range(4).map((at) => databases.filter((database) => database === at).length);
    expect(Math.min(...counts)).toBeGreaterThan(75);
  });
});
