import { expect, it } from '@jest/globals';
import { isRising } from '../../support/boot.js';
import { Host } from '../../support/host.js';
import { describeWith } from '../../support/installed.js';
import { startRedis } from '../../support/servers.js';

describeWith('redis-server')('a lease by URL with a range', () => {
  const test = (name, body) =>
    it(
      name,
      Host.test(async (host) => {
        const server = await startRedis();
        await body(host, server.url).finally(() => server.stop());
      }),
    );

  test('keeps clear of processes on its host that have no lease, and they of it', async (host, leaseUrl) => {
    for (const workerId of [0, 1, 2, 4, 5, 6, 7]) await host.start({ workerId });
    expect((await host.start({ workerId: '0-7', leaseUrl })).workerId).toBe(3);
    expect((await host.start({ workerId: '3-8' })).workerId).toBe(8);
  });

  for (const end of ['close', 'kill']) {
    test(`leaves its borrowed timestamps saved for a successor that has no lease (${end})`, async (host, leaseUrl) => {
      const leased = await host.start({ workerId: 3, leaseUrl });
      const { list } = await leased.call('take', 1);
      if (end === 'close') await leased.call('close');
      await leased.kill();
      const next = await host.start({ workerId: 3 });
      expect(isRising([...list, ...(await next.call('take', 1)).list])).toBe(true);
    });
  }
});
