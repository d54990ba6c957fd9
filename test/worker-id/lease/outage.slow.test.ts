import { setImmediate as settle } from 'node:timers/promises';
import { expect, it } from '@jest/globals';
import { DRIVERS } from '../../support/drivers.js';
import { describeWith } from '../../support/installed.js';
import { Rig } from './rig.js';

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
