import { setTimeout as sleep } from 'node:timers/promises';
import { expect, it } from '@jest/globals';
import { DRIVERS } from '../../support/drivers.js';
import { describeWith } from '../../support/installed.js';
import { connectBySentinel, DUMP, startLaggingStandby, startSentinel } from './losses.js';
import { Rig, until } from './rig.js';

/** Few worker IDs, so that newcomers to a store that forgot the running holders take theirs. */
const options = { layout: { timestampBits: 41, workerBits: 6, sequenceBits: 12 } };
const workerIdsOf = (holders) => new Set(holders.map((ids) => ids.workerId));

/** Starts 50 more holders while the old ones issue. The rig throws if two use the same tick. */
async function addNewcomers(rig, old, connection) {
  const newcomers = await rig.issueDuring(old, rig.startFleet(50, options, connection));
  await rig.issueDuring([...old, ...newcomers], sleep(500));
  expect(workerIdsOf([...old, ...newcomers]).size).toBeLessThan(old.length + 50);
}

describeWith('postgresql')('PostgreSQL, with the default options', () => {
  it('repeats no ID when a replica that is behind is promoted', async () => {
    const primary = await DRIVERS.pg.start();
    let standby;
    await Rig.run('pg', primary, async (rig) => {
      await rig.age(options);
      standby = await startLaggingStandby(primary);
      const old = await rig.startFleet(50, options, await rig.connect());
      await primary.kill();
      await standby.promote();
      await addNewcomers(rig, old, await rig.connect(standby.url));
    }).finally(() => Promise.all([primary.stop(), standby?.stop()]));
  });
});

for (const driver of ['pg', 'mysql2']) {
  const { needs, start } = DRIVERS[driver];
  describeWith(needs)(`a dump restored under running apps, through ${driver}`, () => {
    const test = (name, body) =>
      it(name, async () => {
        const server = await start();
        await Rig.run(driver, server, async (rig) => {
          await rig.age(options);
          const restore = await DUMP[needs](server);
          // MariaDB tells tables apart by the second in which they were made.
          await sleep(1000);
          await body(rig, (meanwhile) => restore(server, meanwhile));
        }).finally(() => server.stop());
      });

    test('repeats no ID', async (rig, restore) => {
      const proxy = await rig.proxy();
      const old = await rig.startFleet(50, options, await rig.connect(proxy.url));
      proxy.set('cut');
      await restore();
      await addNewcomers(rig, old, await rig.connect());
    });

    test('leaves one row for each key, though holders renew all through it', async (rig, restore) => {
      const connection = await rig.connect();
      const holders = [];
      for (let n = 0; n < 4; n++) holders.push(await rig.start(options, {}, connection));
      await rig.issueDuring(
        holders,
        restore(() => sleep(600)),
      );
      await until(() => holders.every((ids) => ids.status().lease === 'held'));
      const pool = connection.client.promise?.() ?? connection.client;
      const result = await pool.query(
        'SELECT slot FROM snowflake_leases GROUP BY slot HAVING count(*) > 1',
      );
      expect(result.rows ?? result[0]).toEqual([]);
    });
  });
}

describeWith('redis-server')('Redis Sentinel, with the default options', () => {
  it("leaves running holders' slots alone while there are two primaries", async () => {
    const sentinel = await startSentinel();
    const connections = [connectBySentinel(sentinel.port)];
    await Rig.run('ioredis', sentinel, async (rig) => {
      const wide = { layout: { ...options.layout, workerBits: 8 } };
      const old = await rig.startFleet(50, wide, connections[0]);
      await sentinel.failOver();
      // By now the new primary has had no renewal for so long that the old holders look expired.
      await sleep(10_100);
      connections.push(connectBySentinel(sentinel.port));
      const newcomers = await rig.startFleet(60, wide, connections[1]);
      expect(workerIdsOf([...old, ...newcomers]).size).toBe(110);
      await rig.issueDuring([...old, ...newcomers], sleep(4000));
    }).finally(() => {
      for (const { close } of connections) close();
      return sentinel.stop();
    });
  });
});
