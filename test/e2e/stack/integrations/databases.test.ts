// Runs the code of docs/databases.md.
import { afterAll, afterEach, beforeAll, describe, expect, test } from '@jest/globals';
import { MikroORM } from '@mikro-orm/postgresql';
import { getModelToken } from '@nestjs/mongoose';
import { eq, relations } from 'drizzle-orm';
import { drizzle as onMysql } from 'drizzle-orm/mysql2';
import { drizzle as onPostgres } from 'drizzle-orm/node-postgres';
import mysql from 'mysql2/promise';
import pg from 'pg';
import request from 'supertest';
import { DataSource } from 'typeorm';
import { SnowflakeModule, SnowflakeService } from '../../../../dist/esm/index.js';
import { nameBlocks } from '../../../guides/pages.js';
import { compile, service } from '../../../support/boot.js';
import { describeWith } from '../../../support/installed.js';
import { startMariaDb, startMongo, startPostgres } from '../../../support/servers.js';
import { build } from './recipes.js';

/** As a number, it ends in 500. */
const ID = '1785223470585921538';

beforeAll(() => {
  const files = nameBlocks('docs/databases.md', [
    'typeorm.ts',
    'schema.prisma',
    'snowflake-ids.ts',
    'prisma.ts',
    'drizzle.ts',
    'mikro-orm.ts',
    'sequelize.ts',
    'mongoose.ts',
  ]);
  build('databases', {
    ...files,
    'drizzle-mysql.ts': files['drizzle.ts']
      .replace('pg-core', 'mysql-core')
      .replaceAll('pgTable', 'mysqlTable'),
    // It connects when it is imported, so each database needs a copy.
    'sequelize-mysql.ts': files['sequelize.ts'],
    'mongoose-default.ts': files['mongoose.ts'].replace('useBigInt64: true', ''),
  });
}, 300_000);

const recipe = (name) => import(`./generated/databases/dist/${name}.js`);
const asReply = (value) => JSON.parse(JSON.stringify(value));

async function serve(metadata) {
  const module = await compile(metadata);
  const app = await module.createNestApplication({ logger: false }).init();
  const send = async (method, path) => {
    const { ok, body } = await request(app.getHttpServer())[method](path);
    expect({ ok, body }).toMatchObject({ ok: true });
    return body;
  };
  return { module, send };
}

async function expectDrizzleToFillAndRead(db, { orders, items }) {
  const ids = await service({ workerId: 7 });
  await db.execute('CREATE TABLE orders (id bigint PRIMARY KEY, sku text NOT NULL)');
  await db.execute('CREATE TABLE items (id bigint PRIMARY KEY, order_id bigint)');
  await db.insert(orders).values({ id: ID, sku: 'a' });
  await db.insert(items).values([{ orderId: ID }, { orderId: ID }]);
  const rows = await db.select().from(items).innerJoin(orders, eq(items.orderId, orders.id));
  expect(asReply(rows).map((row) => row.orders.id)).toEqual([ID, ID]);
  expect(rows.map((row) => ids.parse(row.items.id).workerId)).toEqual([7, 7]);
}

async function expectSequelizeToFillAndRead({ sequelize, Order, Item }) {
  const ids = await service({ workerId: 7 });
  try {
    await sequelize.sync({ force: true });
    const created = await Order.create({ id: ID, sku: 'a', items: [{}, {}] }, { include: Item });
    const items = created.items.map(({ id }) => ({ id, orderId: ID }));
    expect(items.map(({ id }) => ids.parse(id).workerId)).toEqual([7, 7]);
    const found = await Order.findByPk(ID, { include: Item, order: [[Item, 'id']] });
    expect(asReply(found)).toMatchObject({ id: ID, items });

    const [, { id }] = await Order.bulkCreate([{ id: '5', sku: 'b' }, { sku: 'c' }]);
    const rows = await Order.findAll({ raw: true, order: ['sku'] });
    expect(rows.map((row) => row.id)).toEqual([ID, '5', id]);

    await sequelize.query('CREATE UNIQUE INDEX skus ON orders (sku)');
    await Order.upsert({ sku: 'c' }, { conflictFields: ['sku'] });
    expect((await Order.findOne({ where: { sku: 'c' } })).id).toBe(id);
  } finally {
    await sequelize.close();
  }
}

describeWith('postgresql')('on PostgreSQL', () => {
  let server, pool;
  const select = async (sql) => (await pool.query(sql)).rows;
  beforeAll(async () => {
    server = await startPostgres('-F');
    pool = new pg.Pool({ connectionString: (process.env.DATABASE_URL = server.url) });
  });
  afterEach(() => pool.query('DROP SCHEMA public CASCADE; CREATE SCHEMA public'));
  afterAll(() => pool.end().then(() => server.stop()));

  test('TypeORM', async () => {
    const { AppModule, Order } = await recipe('typeorm');
    const module = await compile({ imports: [AppModule] });
    const source = module.get(DataSource);
    await source.synchronize();
    const { id } = await source.manager.save(Order, { customerId: ID });
    expect(module.get(SnowflakeService).isValid(id)).toBe(true);
    expect(await select('SELECT * FROM orders')).toEqual([{ id, customerId: ID }]);
    expect(asReply(await source.manager.find(Order))).toEqual([{ id, customerId: ID }]);
  });

  test('Drizzle is exact, and throws where a nested query rounds', async () => {
    const { orders, items } = await recipe('drizzle');
    const itemRelations = relations(items, ({ one }) => ({
      order: one(orders, { fields: [items.orderId], references: [orders.id] }),
    }));
    const db = onPostgres(pool, { schema: { orders, items, itemRelations } });
    await expectDrizzleToFillAndRead(db, { orders, items });
    await expect(db.query.items.findMany({ with: { order: true } })).rejects.toThrow('rounded');
  });

  test('MikroORM', async () => {
    const ids = await service({ workerId: 7 });
    const { Order, Item } = await recipe('mikro-orm');
    const orm = await MikroORM.init({ entities: [Order, Item], clientUrl: server.url });
    try {
      await orm.schema.createSchema();
      const em = orm.em.fork();
      const item = em.create(Item, { order: { id: ID, sku: 'a' } });
      await em.flush();
      expect(ids.parse(item.id).workerId).toBe(7);
      expect(await select('SELECT * FROM item')).toEqual([{ id: item.id, order_id: ID }]);
      expect(asReply(await em.fork().findAll(Item))).toEqual([{ id: item.id, order: ID }]);
      const joined = await em.fork().findOne(Item, item.id, { populate: ['order'] });
      expect(asReply(joined)).toEqual({ id: item.id, order: { id: ID, sku: 'a' } });
      await expect(em.insert(Order, { sku: 'b' })).rejects.toThrow('not-null');
      await expect(em.upsert(Order, { sku: 'b' })).rejects.toThrow('not-null');
    } finally {
      await orm.close();
    }
  });

  test('Sequelize', async () => expectSequelizeToFillAndRead(await recipe('sequelize')));

  describe('Prisma', () => {
    async function start() {
      await pool.query(`CREATE TABLE "Order" (id bigint PRIMARY KEY);
        CREATE TABLE "Item" (
          id bigint PRIMARY KEY, sku text, details jsonb, "orderId" bigint REFERENCES "Order");
        CREATE TABLE "Note" (id bigint PRIMARY KEY, "itemId" bigint REFERENCES "Item")`);
      const { OrdersController, prisma } = await recipe('prisma');
      const imports = [SnowflakeModule.forRoot({ workerId: 7 })];
      const { module, send } = await serve({ imports, controllers: [OrdersController] });
      return { prisma, send, ids: module.get(SnowflakeService) };
    }
    afterEach(async () => (await recipe('prisma')).prisma.$disconnect());

    test('replies with the stored IDs, as strings', async () => {
      const { send, ids } = await start();
      const { id } = await send('post', '/orders');
      expect(ids.parse(id).workerId).toBe(7);
      const items = await select('SELECT * FROM "Item"');
      expect(items.map(({ orderId }) => orderId)).toEqual([id, id]);
      expect(await send('get', `/orders/${id}`)).toEqual({ id, items });
    });

    test('fills every kind of write, and changes no set ID, JSON value or argument', async () => {
      const { prisma, ids } = await start();
      const [id, absent] = [BigInt(ID), { id: 1n }];
      const details = { create: { sku: 'a' }, items: { create: [{}] } };
      const item = Object.freeze({ sku: 'a', details });
      const items = {
        create: [item, item],
        createMany: { data: [item] },
        connectOrCreate: { where: absent, create: item },
      };
      await prisma.order.create({ data: { id, items } });
      await prisma.item.createMany({ data: [{ ...item, orderId: id }] });
      const data = [{ ...item, orderId: id }];
      const [{ id: itemId }] = await prisma.item.createManyAndReturn({ data });
      const upsert = { where: absent, create: item, update: {} };
      await prisma.order.upsert({ where: { id }, create: {}, update: { items: { upsert } } });
      await prisma.order.upsert({ where: absent, create: { items }, update: {} });
      const addNote = { notes: { create: {} } };
      const update = { where: { id: itemId }, data: addNote };
      await prisma.order.update({ where: { id }, data: { items: { create: item, update } } });
      const { id: noteId } = await prisma.note.findFirst();
      const newOrder = { order: { create: {} } };
      await prisma.note.update({ where: { id: noteId }, data: { item: { update: newOrder } } });
      await prisma.$transaction((tx) =>
        tx.item.create({ data: { ...item, order: { create: {} } } }),
      );

      const rows = await prisma.item.findMany();
      expect(rows.map((row) => [ids.parse(row.id).workerId, row.details])).toEqual(
        Array(13).fill([7, details]),
      );
      expect(rows.filter(({ orderId }) => orderId === id)).toHaveLength(7);
    });
  });
});

describeWith('mariadb-server')('on MariaDB', () => {
  let server;
  beforeAll(async () => void (server = await startMariaDb()));
  afterAll(() => server.stop());

  test("Drizzle is exact with mysql2's two options, and throws without them", async () => {
    const schema = await recipe('drizzle-mysql');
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

  test('Sequelize', async () => {
    process.env.DATABASE_URL = server.url;
    await expectSequelizeToFillAndRead(await recipe('sequelize-mysql'));
  });
});

describeWith('mongodb')('Mongoose', () => {
  let server;
  beforeAll(async () => {
    server = await startMongo();
    process.env.MONGODB_URL = server.url;
  });
  afterAll(() => server.stop());

  test('documents, lean() and aggregate() all reply with exact strings', async () => {
    const { module, send } = await serve({ imports: [(await recipe('mongoose')).AppModule] });
    const path = `/customers/${ID}`;
    const created = [await send('post', `${path}/orders`), await send('post', `${path}/orders`)];
    await send('post', `/customers/${BigInt(ID) + 1n}/orders`);
    expect(created[0]).toMatchObject({ _id: expect.stringMatching(/^\d{19}$/), customerId: ID });
    expect(await send('get', `${path}/orders`)).toEqual(created);
    expect(await send('get', `${path}/summary`)).toEqual([
      { _id: ID, lastOrderId: created[1]._id, count: 2 },
    ]);

    const orders = module.get(getModelToken('Order'));
    expect(await orders.aggregate([{ $match: { customerId: ID } }])).toEqual([]);
    await orders.insertMany([{ customerId: 1n }]);
    await orders.updateOne({ customerId: 2n }, { __v: 0 }, { upsert: true });
    expect(await orders.collection.countDocuments({ _id: { $type: 'long' } })).toBe(5);
  });

  test('lean() gives { low, high } without useBigInt64', async () => {
    const { send } = await serve({ imports: [(await recipe('mongoose-default')).AppModule] });
    await send('post', '/customers/3/orders');
    const [{ _id }] = await send('get', '/customers/3/orders');
    expect(_id).toMatchObject({ low: expect.any(Number), high: expect.any(Number) });
  });
});
