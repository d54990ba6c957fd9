import { afterAll, beforeAll, expect, it } from '@jest/globals';
import mysql from 'mysql2/promise';
import pg from 'pg';
import { LAYOUT_NAMES } from '../../lib/browser.js';
import { createCodec } from '../../lib/core.js';
import { describeWith } from '../support/installed.js';
import { startMariaDb, startPostgres } from '../support/servers.js';
import { useCli } from './run-cli.js';

const { cli } = useCli();

const LAYOUTS = [
  ...LAYOUT_NAMES.map((layout) => ({ layout })),
  {
    layout: { timestampBits: 38, workerBits: 6, sequenceBits: 6, shardBits: 4, timeUnitMs: 7 },
    epoch: '2024-02-29T23:59:59.999+05:30',
  },
];

// Neither session is in UTC.
const DATABASES = {
  PostgreSQL: {
    needs: 'postgresql',
    start: () => startPostgres('-c', 'timezone=America/New_York'),
    async connect(url) {
      const client = new pg.Client(url);
      await client.connect();
      return { query: async (sql) => (await client.query(sql)).rows, end: () => client.end() };
    },
  },
  MySQL: {
    needs: 'mariadb-server',
    start: () => startMariaDb('--default-time-zone=+05:30'),
    async connect(uri) {
      const client = await mysql.createConnection({ uri, timezone: 'Z' });
      return { query: async (sql) => (await client.query(sql))[0], end: () => client.end() };
    },
  },
};

for (const [name, { needs, start, connect }] of Object.entries(DATABASES)) {
  describeWith(needs)(`the SQL for ${name}`, () => {
    let server, database;
    beforeAll(async () => {
      server = await start();
      database = await connect(server.url);
    });
    afterAll(async () => {
      await database.end();
      await server.stop();
    });

    it.each(LAYOUTS)('reads the same times as parse on %j', async (options) => {
      const { layout, epoch = '' } = options;
      const flag = typeof layout === 'string' ? layout : JSON.stringify(layout);
      const { lines } = await cli(['layout', '--layout', flag, '--epoch', epoch]);
      const sql = lines.find((line) => line.startsWith(name)).slice(name.length);

      // The first and last IDs of the layout, and 100 that are spread between them.
      const codec = createCodec(options);
      const last = BigInt(codec.rangeOf(0, Number.MAX_SAFE_INTEGER).max);
      const ids = Array.from({ length: 102 }, (_, at) => (last * BigInt(at)) / 101n);

      // A stored column also shows that the expression can be indexed.
      const type = name === 'MySQL' ? 'DATETIME(6)' : 'timestamptz';
      await database.query('DROP TABLE IF EXISTS orders');
      await database.query(
        `CREATE TABLE orders (id BIGINT, stored_time ${type} GENERATED ALWAYS AS (${sql}) STORED)`,
      );
      await database.query(`INSERT INTO orders (id) VALUES (${ids.join('), (')})`);
      const rows = await database.query(
        `SELECT ${sql} AS time, stored_time FROM orders ORDER BY id`,
      );
      expect(rows.map((row) => [row.time.getTime(), row.stored_time.getTime()])).toEqual(
        ids.map((id) => Array(2).fill(codec.parse(id).timestamp)),
      );
    });
  });
}
