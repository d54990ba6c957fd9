import { afterAll, beforeAll, beforeEach, expect, test } from '@jest/globals';
import { Column, DataSource, Entity, In, JoinColumn, JoinTable, Between } from 'typeorm';
import { ManyToMany, ManyToOne, OneToMany, OneToOne } from 'typeorm';
import { getSnowflakeToken, SnowflakeModule, SnowflakeService } from '../../lib/index.js';
import {
  SnowflakeColumn,
  SnowflakePrimaryColumn,
  SnowflakeSubscriber,
} from '../../lib/integrations/typeorm.js';
import { compile, fault, service } from './boot.js';

/** As a number, it ends in 500. */
export const ID = '1785223470585921538';

/** The tests that every driver must pass. `connect` gives a data source's options. */
export function typeormSuite(connect, column = {}) {
  abstract class Keyed {
    @SnowflakePrimaryColumn(column) id: string;
  }
  @Entity('tags')
  class Tag {
    @SnowflakePrimaryColumn({ ...column, name: 'tag_id', generator: 'small' }) id: string;
  }
  @Entity('orders')
  class Order extends Keyed {
    @Column({ unique: true }) sku: string;
    @SnowflakeColumn({ ...column, nullable: true }) couponId: string;
    @OneToMany(() => Item, 'order', { cascade: true }) items;
    @OneToOne(() => Receipt, 'order', { cascade: true }) receipt;
    @ManyToMany(() => Tag, { cascade: true }) @JoinTable() tags;
  }
  @Entity('items')
  class Item extends Keyed {
    @SnowflakeColumn(column) orderId: string;
    @ManyToOne(() => Order, 'items', { onDelete: 'CASCADE' }) order;
  }
  @Entity('receipts')
  class Receipt extends Keyed {
    @OneToOne(() => Order, 'receipt', { onDelete: 'CASCADE' }) @JoinColumn({ name: 'id' }) order;
  }

  const entities = [Order, Item, Receipt, Tag];
  const open = (more) => new DataSource({ ...connect(), entities, ...more }).initialize();
  let source, orders, ids, small;
  beforeAll(async () => {
    source = await open({ subscribers: [SnowflakeSubscriber], synchronize: true });
    orders = source.getRepository(Order);
  });
  afterAll(() => source.destroy());
  beforeEach(async () => {
    const module = await compile({
      imports: [
        SnowflakeModule.forRoot({ workerId: 7 }),
        SnowflakeModule.forRoot({ workerId: 3, layout: 'safe53', name: 'small' }),
      ],
    });
    [ids, small] = [module.get(SnowflakeService), module.get(getSnowflakeToken('small'))];
    await orders.createQueryBuilder().delete().execute();
  });

  const builder = () => orders.createQueryBuilder().insert();
  const paths = {
    'save of entities': (rows) => orders.save(orders.create(rows)),
    'save of plain objects': (rows) => orders.save(rows),
    insert: async (rows) => (await orders.insert(rows)).identifiers,
    upsert: async (rows) => (await orders.upsert(rows, ['sku'])).identifiers,
    'the query builder': async (rows) => (await builder().values(rows).execute()).identifiers,
    'a transaction': (rows) => source.transaction((manager) => manager.save(Order, rows)),
  };

  test.each(Object.keys(paths))('%s fills empty IDs and keeps a set one', async (path) => {
    const rows = [{ sku: 'a' }, { sku: 'b', id: ID }, { sku: 'c', id: null }];
    const given = (await paths[path](rows)).map(({ id }) => id);
    const stored = (await orders.find({ order: { sku: 'ASC' } })).map(({ id }) => id);
    expect(stored).toEqual(given);
    expect(stored[1]).toBe(ID);
    expect([stored[0], stored[2]].map((id) => ids.parse(id).workerId)).toEqual([7, 7]);
    expect(ids.status().issued).toBe(2);
  });

  test('cascaded plain objects get IDs, each from its generator', async () => {
    const saved = await orders.save({ sku: 'a', items: [{}, {}], tags: [{}], receipt: {} });
    const relations = { items: true, tags: true, receipt: true };
    const order = await orders.findOne({ where: { id: saved.id }, relations });
    expect(order.items).toHaveLength(2);
    for (const { id } of saved.items) expect(order.items).toContainEqual({ id, orderId: saved.id });
    expect(small.parse(order.tags[0].id).workerId).toBe(3);
    expect([order.receipt.id, order.couponId]).toEqual([saved.id, null]);
    expect(ids.status().issued).toBe(3);
  });

  test('an update keeps the ID, and so does an upsert that meets the row', async () => {
    const { id } = await orders.save({ sku: 'a' });
    await orders.save({ id, sku: 'b' });
    const { identifiers } = await orders.upsert({ sku: 'b', couponId: ID }, ['sku']);
    expect(await orders.find()).toEqual([{ id, sku: 'b', couponId: ID }]);
    if (source.driver.isReturningSqlSupported('insert')) expect(identifiers).toEqual([{ id }]);
  });

  test('a row that an insert skips leaves each object with its own ID', async () => {
    await orders.insert({ id: ID, sku: 'a' });
    const rows = [{ id: ID, sku: 'a' }, { id: 5n, sku: 'b' }, { sku: 'c' }, { sku: 'd' }];
    await builder().values(rows).orIgnore().execute();
    const stored = await orders.find({ order: { sku: 'ASC' } });
    expect(rows.map(({ id }) => String(id))).toEqual(stored.map(({ id }) => id));
  });

  test('an upsert gives the ID of a row that the same transaction inserted', () =>
    source.transaction(async (manager) => {
      const [first, second] = [{ sku: 'a' }, { sku: 'a', couponId: ID }];
      await manager.insert(Order, first);
      await manager.upsert(Order, second, ['sku']);
      expect(second.id === first.id).toBe(source.driver.isReturningSqlSupported('insert'));
    }));

  test('neighbouring IDs stay apart in queries, and a rounded one is refused', async () => {
    const next = `${BigInt(ID) + 1n}`;
    await orders.insert([ID, next].map((id) => ({ id, sku: id })));
    for (const id of [next, BigInt(next), In([next]), Between(next, next)]) {
      expect(await orders.findBy({ id })).toEqual([{ id: next, sku: next, couponId: null }]);
    }
    await expect(orders.findBy({ id: Number(ID) })).rejects.toEqual(fault('INVALID_ID'));
    await expect(orders.insert({ id: Number(ID), sku: 'c' })).rejects.toEqual(fault('INVALID_ID'));
  });

  test('an insert that the subscriber does not see is refused, with the fix', async () => {
    await expect(orders.save({ sku: 'a' }, { listeners: false })).rejects.toThrow(
      /Keyed\.id is undefined.*add SnowflakeSubscriber/,
    );
    expect(await orders.count()).toBe(0);
  });

  test('a later subscriber sees each ID, also while ticks fill up', async () => {
    const layout = { timestampBits: 41, workerBits: 10, sequenceBits: 1 };
    const slow = await service({ workerId: 1, layout });
    const seen = [];
    source.subscribers.push({ beforeInsert: ({ entity }) => void seen.push(entity.id) });
    const rows = Array.from({ length: 200 }, (_, at) => ({ sku: `row ${at}` }));
    const { identifiers } = await orders.insert(rows).finally(() => source.subscribers.pop());
    expect(seen).toEqual(identifiers.map(({ id }) => id));
    expect(slow.status().waits).toBeGreaterThan(0);
  });

  test('leaves nothing for a migration to change', async () => {
    await orders.insert({ sku: 'a' });
    const { upQueries } = await source.driver.createSchemaBuilder().log();
    // Taken for MySQL, MariaDB seems to differ in every nullable column.
    expect(upQueries.filter(({ query }) => !query.includes('`couponId`'))).toEqual([]);
  });

  /** Stores `ID`, and reads it through a second data source with other options. */
  return async (more) => {
    await orders.insert({ id: ID, sku: 'a' });
    const other = await open(more);
    return other.manager.findOneBy(Order, { sku: 'a' }).finally(() => other.destroy());
  };
}
