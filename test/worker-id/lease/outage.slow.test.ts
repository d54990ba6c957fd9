import { setImmediate as settle } from 'node:timers/promises';
import { expect, it } from '@jest/globals';
import { DRIVERS } from '../../support/drivers.js';
import { describeWith } from '../../support/installed.js';
import { Rig, until } from './rig.js';

describeWith('redis-server')('with default options', () => {
  it('a 30 s outage at 100,000 IDs a second fails no call', async () => {
    const server = await DRIVERS.ioredis.start();
    const body = async (rig) => {
      await rig.age();
      let now;
      const options = { clock: () => now ?? Date.now(), sequenceStart: 'random' };
      const ids = await rig.start(options, { ttlMs: undefined });
      await server.kill();
      // The outage is real, and only the holder's clock is hurried.
      const startMs = Date.now();
      let [last, rising] = [0n, true];
      for (now = startMs; now < startMs + 32_000; now++) {
        for (let count = 0; count < 100; count++) {
          const id = ids.nextBigInt();
          rising &&= id > last;
          last = id;
        }
        if (now % 1000 === 0) await settle();
      }
      expect(rising).toBe(true);
      expect(ids.status()).toMatchObject({ healthy: true, lease: 'reserve', issued: 3_200_000 });
    };
    await Rig.run('ioredis', server, body).finally(() => server.stop());
  });
});

for (const [driver, hog] of [
  ['ioredis', (redis) => redis.blpop('jobs', 2.2)],
  ['pg', (pool) => Object.assign(pool.options, { max: 1 }) && pool.query('SELECT pg_sleep(2.2)')],
]) {
  describeWith(DRIVERS[driver].needs)(`a ${driver} connection that other work keeps busy`, () => {
    it.concurrent('still renews the lease, though each reply takes over 2 s', async () => {
      const server = await DRIVERS[driver].start();
      await Rig.run(driver, server, async (rig) => {
        await rig.age();
        const connection = await rig.connect();
        const [ids] = await rig.startFleet(1, {}, connection);
        let isBusy = true;
        const work = (async () => {
          while (isBusy) await hog(connection.client);
        })();
        // Without a renewal, timestamps would stop at the reserve, after 6.7 s.
        const timestamp = () => ids.parse(rig.take(ids)[0]).timestamp;
        const firstMs = timestamp();
        await until(() => timestamp() > firstMs + 7000).finally(() => (isBusy = false));
        await work;
        expect(ids.lines.join()).not.toMatch(/no reply/);
      }).finally(() => server.stop());
    });
  });
}
