import { afterAll, beforeAll, describe, expect, test } from '@jest/globals';
import mysql from 'mysql2/promise';
import { DataSource, Entity } from 'typeorm';
import {
  SnowflakeColumn,
  SnowflakePrimaryColumn,
  SnowflakeSubscriber,
  typeormLease,
} from '../../lib/integrations/typeorm.js';
import { fault, service } from '../support/boot.js';
import { describeWith } from '../support/installed.js';
import { startMariaDb, startPostgres } from '../support/servers.js';
import { shardKeySuite } from '../support/typeorm-shard-suite.js';
import { ID, typeormSuite } from '../support/typeorm-suite.js';

describeWith('postgresql')('PostgreSQL', () => {
  let server;
  beforeAll(async () => void (server = await startPostgres('-F')));
  afterAll(() => server.stop());

  describe('shard keys', () => shardKeySuite(() => ({ type: 'postgres', url: server.url })));

  test('after a freeze, an insert waits for the lease and gets an ID with the true time', async () => {
    @Entity('events')
    class Event {
      @SnowflakePrimaryColumn() id: string;
    }
    const options = { entities: [Event], subscribers: [SnowflakeSubscriber], synchronize: true };
    const source = await new DataSource({
      type: 'postgres',
      url: server.url,
      ...options,
    }).initialize();
    const ids = await service({ workerId: typeormLease(source, { ttlMs: 500, durable: true }) });
    try {
      Atomics.wait(new Int32Array(new SharedArrayBuffer(4)), 0, 0, 1500);
      const wokeAt = Date.now();
      const { identifiers } = await source.manager.insert(Event, {});
      expect(ids.parse(identifiers[0].id).timestamp).toBeGreaterThanOrEqual(wokeAt);
    } finally {
      await ids.close();
      await source.destroy();
    }
  });

  describe('through pg', () => {
    const readWith = typeormSuite(() => ({ type: 'postgres', url: server.url }));

    // Last, because TypeORM applies this option to the whole pg module.
    test('a read that parseInt8 rounded is an error', () =>
      expect(readWith({ parseInt8: true })).rejects.toThrow(/rounded Keyed\.id.*parseInt8/));
  });
});

describeWith('mariadb-server')('MariaDB', () => {
  let server;
  beforeAll(async () => void (server = await startMariaDb('--innodb-flush-log-at-trx-commit=0')));
  afterAll(() => server.stop());

  // Only 'mariadb' uses RETURNING.
  describe.each(['mariadb', 'mysql'])('as type %s', (type) => {
    const database = `as_${type}`;
    beforeAll(() => query(`CREATE DATABASE ${database}`));
    const readWith = typeormSuite(() => ({ type, url: server.url.replace(/test$/, database) }));

    test("a read with mysql2's own defaults is an error", async () => {
      const defaults = { supportBigNumbers: false, bigNumberStrings: false };
      await expect(readWith(defaults)).rejects.toEqual(fault('INVALID_ID'));
    });
  });

  test('without TypeORM, the service refuses what mysql2 rounded, and two options make it exact', async () => {
    const ids = await service();
    const [rounded] = await query(`SELECT ${ID} AS id`);
    expect(() => ids.parse(rounded.id)).toThrow('already been rounded');
    const exact = { supportBigNumbers: true, bigNumberStrings: true };
    expect(await query(`SELECT ${ID} AS id`, exact)).toEqual([{ id: ID }]);
  });

  async function query(sql, options = {}) {
    const connection = await mysql.createConnection({ uri: server.url, ...options });
    return (await connection.query(sql).finally(() => connection.end()))[0];
  }
});

test('a property that is declared as a number or a bigint is refused', () => {
  expect(() => {
    class Order {
      @SnowflakePrimaryColumn() id: number;
    }
    return Order;
  }).toThrow('Order.id holds text');
  expect(() => {
    class Item {
      @SnowflakeColumn() orderId: bigint;
    }
    return Item;
  }).toThrow(fault('INVALID_OPTION'));
});
