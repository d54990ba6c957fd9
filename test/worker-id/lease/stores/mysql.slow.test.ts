import { expect, it } from '@jest/globals';
import { describeWith } from '../../../support/installed.js';
import { startMariaDb } from '../../../support/servers.js';
import { leaseContract } from '../contract.js';
import { documentedDdl, Rig } from '../rig.js';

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
  it('works on the documented DDL, in any time zone and escape mode', async () => {
    const server = await startMariaDb(
      '--default-time-zone=+08:00',
      '--sql-mode=NO_BACKSLASH_ESCAPES',
    );
    const body = async (rig) => {
      const { client } = await rig.connect();
      await client.query(documentedDdl('MySQL'));
      const namespace = "it's \\";
      await rig.start({ namespace });
      const [rows] = await client.query('SELECT DISTINCT namespace FROM snowflake_leases');
      expect(rows.map((row) => String(row.namespace))).toEqual([namespace]);
    };
    await Rig.run('mysql2/promise', server, body).finally(() => server.stop());
  });
});
