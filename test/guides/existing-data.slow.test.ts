// Runs the code and the SQL of docs/existing-data.md.
import { afterAll, afterEach, beforeAll, describe, expect, test } from '@jest/globals';
import { SnowflakeSubscriber } from 'nestjs-snowflake-id/typeorm';
import { Column, CreateDateColumn, DataSource, Entity, JoinColumn, ManyToOne } from 'typeorm';
import { PrimaryGeneratedColumn, UpdateDateColumn } from 'typeorm';
import { createCodec } from '../../lib/core.js';
import { service } from '../support/boot.js';
import { describeWith } from '../support/installed.js';
import { startMariaDb, startPostgres } from '../support/servers.js';
import { load, nameBlocks, statementsOf } from './pages.js';

const page = nameBlocks('docs/existing-data.md', [
  'backfill',
  'idMap',
  'chooseIds',
  'postgres',
  'mariadb',
  'entities',
]);
const { chooseIds } = await load('choose-ids', page.chooseIds);
const { User, Order } = await load('moved-entities', page.entities);
const codec = createCodec();

test('two rows with one time get two IDs', async () => {
  const { first, second } = await load('backfill', page.backfill);
  expect(first).not.toBe(second);
  expect(codec.parse(second).timestamp).toBe(Date.parse('2020-05-01T12:00:00Z'));
});

function oldEntities(strategy) {
  @Entity('users')
  class OldUser {
    @PrimaryGeneratedColumn(strategy) id: number;
    @CreateDateColumn({ name: 'created_at' }) createdAt: Date;
  }
  @Entity('orders')
  class OldOrder {
    @PrimaryGeneratedColumn(strategy) id: number;
    @Column({ name: 'user_id' }) userId: number;
    @CreateDateColumn({ name: 'created_at' }) createdAt: Date;
    @UpdateDateColumn({ name: 'updated_at' }) updatedAt: Date;
    @ManyToOne(() => OldUser, { nullable: false })
    @JoinColumn({ name: 'user_id', foreignKeyConstraintName: 'orders_user_id_fkey' })
    user;
  }
  return [OldUser, OldOrder];
}

const day = (count) => new Date(Date.UTC(2020, 0, count));
const USERS = Array.from({ length: 50 }, (_, at) => ({ createdAt: day((at * 7) % 50) }));
/** 5,000 orders have one time, which is more than a tick holds. */
const ORDERS = Array.from({ length: 5200 }, (_, at) => ({
  userId: 1 + (at % 50),
  createdAt: day(at < 5000 ? 100 : 5300 - at),
  updatedAt: day(at % 1000),
}));

for (const [type, program, start, strategies] of [
  ['postgres', 'postgresql', () => startPostgres('-F'), ['increment', 'identity']],
  ['mariadb', 'mariadb-server', startMariaDb, ['increment']],
]) {
  describeWith(program)(program, () => {
    let server, source;
    beforeAll(async () => void (server = await start()));
    afterEach(() => source.destroy());
    afterAll(() => server.stop());

    const open = (options) => new DataSource({ type, url: server.url, ...options }).initialize();
    const query = (sql) => source.query(sql);
    const migration = async () =>
      (await source.driver.createSchemaBuilder().log()).upQueries.map(({ query }) => query);

    async function populate(strategy) {
      const entities = oldEntities(strategy);
      const old = await open({ entities, dropSchema: true, synchronize: true });
      await old.manager.insert(entities[0], structuredClone(USERS));
      await old.manager.insert(entities[1], structuredClone(ORDERS));
      await old.destroy();
      source = await open({ entities: [User, Order], subscribers: [SnowflakeSubscriber] });
    }

    async function changeKeys() {
      const runner = source.createQueryRunner();
      for (const sql of statementsOf(page[type])) await runner.query(sql);
      await runner.release();
    }

    const readOrders = async () =>
      (await source.manager.find(Order, { relations: { user: true } })).sort(byId);
    const byId = (a, b) => codec.compare(a.id, b.id);

    async function expectAppToWork() {
      expect(await migration()).toEqual([]);
      await service({ workerId: 7 });
      const user = await source.manager.save(User, {});
      const { id } = await source.manager.save(Order, { userId: user.id });
      expect((await readOrders()).at(-1)).toMatchObject({ id, user: { id: user.id } });
      await expect(source.manager.save(Order, { userId: '999' })).rejects.toThrow('foreign key');
    }

    describe.each(strategies)('from keys by %s', (strategy) => {
      test('every row gets a key with its own time, and keeps its data and its user', async () => {
        await populate(strategy);
        const before = await readOrders();
        expect(before).toHaveLength(ORDERS.length);
        expect(await migration()).toContainEqual(expect.stringMatching(/DROP COLUMN .id.$/));

        await query(page.idMap);
        await chooseIds(query);
        await changeKeys();

        const map = await query('SELECT * FROM id_map');
        const newIds = new Map(map.map((row) => [row.table_name + row.old_id, row.new_id]));
        const moved = before.map((order) => {
          const userId = newIds.get(`users${order.userId}`);
          const user = { ...order.user, id: userId };
          return { ...order, id: newIds.get(`orders${order.id}`), userId, user };
        });
        const after = await readOrders();
        expect(after).toEqual(moved.sort(byId));
        const lateness = ({ id, createdAt }) => codec.parse(id).timestamp - createdAt;
        expect(new Set(after.map(lateness))).toEqual(new Set([0, 1]));
        expect(new Set(after.map(({ user }) => lateness(user)))).toEqual(new Set([0]));
        await expectAppToWork();
      });
    });

    test('without step 2, old rows keep their keys', async () => {
      await populate('increment');
      const before = await readOrders();
      await query(page.idMap);
      await changeKeys();
      expect(await readOrders()).toEqual(before);
      await expectAppToWork();
    });
  });
}
