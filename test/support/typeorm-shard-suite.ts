import { afterAll, beforeAll, beforeEach, expect, test } from '@jest/globals';
import { BeforeInsert, Column, DataSource, Entity, JoinColumn } from 'typeorm';
import { ManyToOne, OneToMany, OneToOne } from 'typeorm';
import {
  SnowflakeColumn,
  SnowflakePrimaryColumn,
  SnowflakeSubscriber,
} from '../../lib/integrations/typeorm.js';
import { fault, isRising, service } from './boot.js';

/** The tests of `@SnowflakePrimaryColumn({ shardKey })`. `connect` gives a data source's options. */
export function shardKeySuite(connect) {
  @Entity('s_users')
  class User {
    @SnowflakePrimaryColumn() id: string;
    @OneToMany(() => Order, 'user', { cascade: ['insert'] }) orders;
  }
  @Entity('s_orders')
  class Order {
    @SnowflakePrimaryColumn({ shardKey: 'userId' }) id: string;
    @SnowflakeColumn() userId: string;
    @Column({ nullable: true, unique: true }) sku: string;
    @ManyToOne(() => User, 'orders', { cascade: ['insert'], createForeignKeyConstraints: false })
    user;
    @OneToMany(() => Line, 'order', { cascade: ['insert'] }) lines;
    @OneToOne(() => Invoice, 'order', { cascade: ['insert'] }) invoice;
    @BeforeInsert() check() {
      if (this.sku === 'refused') throw new Error('Refused by a listener.');
    }
  }
  @Entity('s_lines')
  class Line {
    @SnowflakePrimaryColumn() id: string;
    @SnowflakeColumn() orderId: string;
    @ManyToOne(() => Order, 'lines') order;
    @OneToMany(() => Note, 'line', { cascade: ['insert'] }) notes;
  }
  @Entity('s_notes')
  class Note {
    @SnowflakePrimaryColumn() id: string;
    @ManyToOne(() => Line, 'notes') line;
  }
  @Entity('s_invoices')
  class Invoice {
    @SnowflakePrimaryColumn({ shardKey: 'order' }) id: string;
    @OneToOne(() => Order, 'invoice', { cascade: ['insert'] }) @JoinColumn() order;
  }
  @Entity('s_folders')
  class Folder {
    @SnowflakePrimaryColumn({ shardKey: 'parent' }) id: string;
    @ManyToOne(() => Folder, { cascade: ['insert'] }) parent;
    @OneToMany(() => Share, 'from', { cascade: ['insert'] }) sent;
    @OneToMany(() => Share, 'to', { cascade: ['insert'] }) received;
  }
  @Entity('s_shares')
  class Share {
    @SnowflakePrimaryColumn() id: string;
    @ManyToOne(() => Folder, 'sent') from;
    @ManyToOne(() => Folder, 'received') to;
  }
  @Entity('s_visits')
  class Visit {
    @SnowflakePrimaryColumn({ shardKey: 'tenant' }) id: string;
  }

  let source, db, ids;
  beforeAll(async () => {
    source = await new DataSource({
      ...connect(),
      entities: [User, Order, Line, Note, Invoice, Folder, Share, Visit],
      subscribers: [SnowflakeSubscriber],
      synchronize: true,
    }).initialize();
    db = source.manager;
  });
  afterAll(() => source.destroy());
  beforeEach(async () => void (ids = await service({ workerId: 7, layout: 'sharded' })));

  const shardsOf = (...rows) => rows.flat().map(({ id }) => ids.parse(id).shard);
  const missing = (text) =>
    expect.objectContaining({ code: 'INVALID_ARGUMENT', message: expect.stringContaining(text) });

  test.each(['save', 'insert'])('%s gives each row the shard of its key, in order', async (how) => {
    // More than one tick holds.
    const rows = Array.from({ length: 200 }, (_, at) => ({ userId: `${at}` }));
    await db[how](Order, rows);
    expect(shardsOf(rows)).toEqual(rows.map((_, at) => at % 64));
    expect(isRising(rows.map(({ id }) => id))).toBe(true);
    expect(await db.findOneBy(Order, { id: rows[199].id })).toMatchObject({ userId: '199' });
  });

  test('rows with a key leave the event loop free while they wait for a tick', async () => {
    const layout = { timestampBits: 41, workerBits: 10, sequenceBits: 1, shardBits: 6 };
    const slow = await service({ workerId: 7, layout });
    const issuedAtTurns = [];
    const timer = setInterval(() => issuedAtTurns.push(slow.status().issued), 1);
    const rows = Array.from({ length: 200 }, () => ({ userId: '5' }));
    await db.insert(Order, rows).finally(() => clearInterval(timer));
    expect(issuedAtTurns.some((issued) => issued > 0 && issued < 200)).toBe(true);
  });

  test('the key can be a related object, or a property that is not stored', async () => {
    const order = await db.save(Order, { user: { id: '9' } });
    const invoice = await db.save(Invoice, { order: { id: order.id } });
    const visit = await db.save(Visit, { tenant: 'acme' });
    expect(shardsOf(order, invoice, visit)).toEqual([9, 9, ids.shardOf('acme', 64)]);
  });

  test('cascaded children follow their own parent, at any depth', async () => {
    const newOrder = () => ({ lines: [{ notes: [{}] }, {}], invoice: {} });
    const users = await db.save(User, [{ orders: [newOrder()] }, { orders: [newOrder()] }]);
    expect(new Set(shardsOf(users)).size).toBe(2);
    for (const user of users) {
      const [{ id, lines, invoice }] = user.orders;
      const family = shardsOf(user, user.orders, lines, lines[0].notes, invoice);
      expect(family).toEqual(Array(6).fill(family[0]));
      expect(await db.countBy(Line, { orderId: id })).toBe(2);
    }
  });

  test('a child follows a new parent that it cascades to', async () => {
    const invoice = await db.save(Invoice, { order: { user: {} } });
    const { order } = invoice;
    expect(shardsOf(invoice, order)).toEqual(shardsOf(order.user, order.user));
    expect(ids.status().issued).toBe(3);
  });

  test('a child that is copied to a new parent follows the parent that it is stored under', async () => {
    const old = await db.save(Order, { userId: '1' });
    const copy = await db.save(Order, { userId: '2', lines: [{ orderId: old.id }] });
    expect(shardsOf(await db.findBy(Line, { orderId: copy.id }))).toEqual([2]);
  });

  test('a child of a stored parent must point to it', async () => {
    const { id } = await db.save(Order, { userId: '5' });
    await expect(db.save(Order, { id, lines: [{}] })).rejects.toEqual(missing('Set orderId'));
    const { lines } = await db.save(Order, { id, lines: [{ orderId: id }] });
    expect(shardsOf(lines, await db.save(Line, { orderId: id }))).toEqual([5, 5]);
  });

  test('a missing or bad key stops its own insert, and no other', async () => {
    await db.transaction(async (manager) => {
      const results = await Promise.allSettled([
        manager.insert(Order, [{ userId: '3', sku: 'lost' }, { userId: null }]),
        manager.insert(Visit, { tenant: ' ' }),
        manager.insert(Order, { userId: '3', sku: 'kept' }),
      ]);
      expect(results.map(({ reason }) => reason)).toEqual([
        missing('Order.id takes its shard from userId'),
        missing('shardKey'),
        undefined,
      ]);
    });
    expect(await db.countBy(Order, [{ sku: 'lost' }, { sku: 'kept' }])).toBe(1);
  });

  test('a listener that throws leaves no unhandled rejection', async () => {
    const rows = db.create(Order, [{}, { sku: 'refused' }]);
    await expect(db.save(rows)).rejects.toThrow('Refused by a listener.');
  });

  test('new rows that take their key from each other are an error', async () => {
    const folder = { parent: {} };
    folder.parent.parent = folder;
    await expect(db.save(Folder, folder)).rejects.toEqual(missing('Set parent'));
  });

  test('a child of two sharded parents must name one', () =>
    expect(db.save(Share, {})).rejects.toThrow('Share.id could take its shard from from or to'));

  test('an ID that is set is kept, and an upsert gives the ID of the row that it finds', async () => {
    await db.insert(Order, { id: '77', userId: '1', sku: 'a' });
    const { identifiers } = await db.upsert(Order, { userId: '1', sku: 'a' }, ['sku']);
    expect(identifiers).toEqual([{ id: '77' }]);
  });

  test('a layout without a shard field is an error', async () => {
    await service({ workerId: 8 });
    await expect(db.save(Order, { userId: '1' })).rejects.toEqual(missing('no shard field'));
  });

  test('a shardKey that is not a name is refused', () => {
    expect(() => SnowflakePrimaryColumn({ shardKey: () => 1 })).toThrow(fault('INVALID_OPTION'));
  });
}
