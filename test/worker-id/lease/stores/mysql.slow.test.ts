import { setTimeout as sleep } from 'node:timers/promises';
import { afterAll, beforeAll, expect, it } from '@jest/globals';
import { mysqlLease } from 'nestjs-snowflake-id/mysql';
import { mysqlDialect } from '../../../../lib/worker-id/lease/stores/sql-dialects.js';
import { SqlStore } from '../../../../lib/worker-id/lease/stores/sql-store.js';
import { describeWith } from '../../../support/installed.js';
import { startMariaDb } from '../../../support/servers.js';
import { leaseContract } from '../contract.js';
import { documentedDdl, Rig } from '../rig.js';
import { expectSafeAfter } from './loss.js';

const stored = (client, namespace) => {
  const pool = client.promise?.() ?? client;
  return {
    async read(slot) {
      const sql = 'SELECT record FROM snowflake_leases WHERE namespace = ? AND slot = ?';
      return String((await pool.query(sql, [namespace, slot]))[0][0].record);
    },
    write: (...row) =>
      pool.query('INSERT INTO snowflake_leases VALUES (?, ?, ?)', [namespace, ...row]),
  };
};

leaseContract('mysql2', stored);
leaseContract('mysql2/promise', stored);

describeWith('mariadb-server')('MariaDB', () => {
  let server;
  beforeAll(async () => {
    server = await startMariaDb('--default-time-zone=+08:00', '--sql-mode=NO_BACKSLASH_ESCAPES');
  });
  afterAll(() => server.stop());
  const test = (name, body) => it(name, () => Rig.run('mysql2/promise', server, body));

  it('gives each run of the server its own identity, even within one second', async () => {
    const own = await startMariaDb();
    const identities = [];
    for (let run = 0; run < 4; run++) {
      await Rig.run('mysql2/promise', own, async (rig) => {
        const { client } = await rig.connect();
        const query = async (sql, values) => (await client.query(sql, values))[0];
        const store = new SqlStore(mysqlDialect('snowflake_leases'), query);
        const reads = await Promise.all([1, 2, 3].map(() => store.read('default')));
        identities.push(...new Set(reads.map((it) => `${it.incarnation}/${it.generation}`)));
      });
      await own.kill();
      await own.start();
    }
    await own.stop();
    expect(identities).toHaveLength(4);
    expect(new Set(identities).size).toBe(4);
  });

  test('works on the documented DDL, in any time zone and escape mode', async (rig) => {
    const { client, wipe } = await rig.connect();
    await wipe();
    await client.query(documentedDdl('MySQL'));
    const namespace = "it's \\";
    await rig.start({ namespace });
    const [rows] = await client.query('SELECT DISTINCT namespace FROM snowflake_leases');
    expect(rows.map((row) => String(row.namespace))).toEqual([namespace]);
  });

  for (const setting of [
    'nestTables=true',
    'rowsAsArray=true',
    'typeCast=false',
    'namedPlaceholders=true',
    'charset=latin1',
  ]) {
    test(`works on a pool with ${setting}`, async (rig) => {
      const connection = await rig.connect(`${server.url}?${setting}`);
      const ids = await rig.start({}, { label: '雪' }, connection);
      await ids.close();
      expect(ids.status().lease).toBe('released');
    });
  }

  test('moves the table, and says where it is', async (rig) => {
    const { lines } = await rig.start({}, { table: 'snow-flake.order' });
    expect(lines.at(-1)).toContain('table snow-flake.order');
  });

  test('notices a table that was made anew from an old copy', async (rig) => {
    const { client } = await rig.connect();
    await expectSafeAfter(
      rig,
      async () => {
        await client.query('CREATE TABLE copy LIKE snowflake_leases');
        await client.query(
          "INSERT INTO copy SELECT * FROM snowflake_leases WHERE slot = 'namespace'",
        );
        await client.query('RENAME TABLE snowflake_leases TO old, copy TO snowflake_leases');
        // A table's time of creation is in whole seconds.
      },
      () => sleep(1100),
    );
  });

  test('is safe on a server that has no UUID_SHORT(), as TiDB has none', async (rig) => {
    const { client } = await rig.connect();
    const { connect } = rig;
    rig.connect = async (url) => {
      const pool = (await connect.call(rig, url)).client;
      const query = async (sql, values) =>
        (await pool.query(sql.replace('UUID_SHORT', 'MISSING'), values))[0];
      return { lease: (options) => mysqlLease(query, options) };
    };
    await expectSafeAfter(rig, () => client.query("DELETE FROM snowflake_leases WHERE slot = '0'"));
  });
});
