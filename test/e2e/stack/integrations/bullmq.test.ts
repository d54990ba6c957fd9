import { spawn } from 'node:child_process';
import { once } from 'node:events';
import { afterAll, beforeAll, expect, test } from '@jest/globals';
import { Queue } from 'bullmq';
import { Redis } from 'ioredis';
import { isRising } from '../../../support/boot.js';
import { describeWith } from '../../../support/installed.js';
import { startRedis } from '../../../support/servers.js';
import { here } from './recipes.js';

describeWith('redis-server')('BullMQ', () => {
  let server, connection, queue;
  beforeAll(async () => {
    server = await startRedis();
    connection = new Redis(server.url);
    queue = new Queue('orders', { connection });
  });
  afterAll(async () => {
    await queue.close();
    connection.disconnect();
    await server.stop();
  });

  test.each([
    ['on the host', () => ({})],
    ['under a lease', () => ({ SNOWFLAKE_LEASE_URL: server.url })],
  ])('a job in flight at SIGTERM gets its IDs, %s', async (_, variables) => {
    // Without Jest's variables, it runs as it does in production.
    const env = { NODE_ENV: 'production', XDG_STATE_HOME: server.folder, ...variables() };
    const stdio = ['ignore', 'pipe', 'inherit'];
    const app = spawn(process.execPath, [here('queue-app.js'), server.port], { env, stdio });
    try {
      await once(app.stdout, 'data');
      const [{ id }] = await Promise.all([queue.add('create', {}), once(app.stdout, 'data')]);
      app.kill('SIGTERM');
      await once(app, 'exit');

      const { failedReason, returnvalue } = await queue.getJob(id);
      expect(failedReason).toBeUndefined();
      expect(returnvalue).toHaveLength(4);
      expect(isRising(returnvalue)).toBe(true);
    } finally {
      app.kill('SIGKILL');
    }
  });

  test('a job ID needs a prefix', async () => {
    await expect(queue.add('create', {}, { jobId: '1785223470585921500' })).rejects.toThrow();
    await queue.add('create', {}, { jobId: 'order-1785223470585921500', delay: 60_000 });
  });
});
