import { expect, test } from '@jest/globals';
import fc from 'fast-check';
import { Redis } from 'ioredis';
import { SnowflakeHealthIndicator, SnowflakeModule, SnowflakeService } from '../../lib/index.js';
import { redisLease } from '../../lib/worker-id/lease/stores/redis.js';
import { compile, fault, service, serviceAt, T } from '../support/boot.js';
import { describeWith } from '../support/installed.js';
import { startRedis } from '../support/servers.js';

const YEAR_MS = 365 * 86_400_000;

test('is injectable, uses up no ID, and goes down at shutdown', async () => {
  const module = await compile({ imports: [SnowflakeModule.forRoot({ workerId: 7 })] });
  const indicator = module.get(SnowflakeHealthIndicator);
  expect(indicator.isHealthy()).toEqual({
    snowflake: { status: 'up', error: null, workerId: 7, driftMs: 0, lease: null },
  });
  expect(module.get(SnowflakeService).status().issued).toBe(0);
  await module.close();
  expect(indicator.isHealthy('ids').ids).toMatchObject({
    status: 'down',
    error: { code: 'CLOSED' },
  });
});

test('is down after the clock jumped a year ahead and returned', async () => {
  const { time, ids } = await serviceAt(T + YEAR_MS);
  ids.nextId();
  time.now = T;
  expect(new SnowflakeHealthIndicator(ids).isHealthy().snowflake).toMatchObject({
    status: 'down',
    error: { code: 'CLOCK_BACKWARDS' },
    driftMs: YEAR_MS,
  });
});

test('is down exactly when the next call throws, with its code', async () => {
  const policy = fc.constantFrom('throw', 'borrow-future');
  const steps = fc.array(fc.constantFrom(0, 0, 0, 0, 1, 5, -1, -5), { minLength: 40 });
  const seen = new Set();
  const property = async (onClockBackwards, onSequenceExhausted, moves) => {
    const { time, ids } = await serviceAt(T, {
      layout: { timestampBits: 41, workerBits: 10, sequenceBits: 1 },
      onClockBackwards,
      onSequenceExhausted,
      maxDriftMs: 3,
      maxWaitMs: 0,
    });
    const indicator = new SnowflakeHealthIndicator(ids);
    for (const move of moves) {
      time.now += move;
      const { status, error } = indicator.isHealthy().snowflake;
      const thrown = await ids.nextIdAsync().then(
        () => undefined,
        ({ code }) => code,
      );
      expect([status, error?.code]).toEqual([thrown ? 'down' : 'up', thrown]);
      seen.add(thrown);
    }
  };
  await fc.assert(fc.asyncProperty(policy, policy, steps, property), { seed: 1, numRuns: 20 });
  expect(seen).toEqual(new Set([undefined, 'CLOCK_BACKWARDS', 'SEQUENCE_EXHAUSTED']));
});

describeWith('redis-server')('under a lease', () => {
  test('is down once the lease has run out', async () => {
    const server = await startRedis();
    const redis = new Redis(server.url).on('error', () => undefined);
    try {
      let skipMs = 0;
      const ids = await service({
        workerId: redisLease(redis, { durable: true }),
        clock: () => Date.now() + skipMs,
      });
      const indicator = new SnowflakeHealthIndicator(ids);
      expect(indicator.isHealthy().snowflake).toMatchObject({ status: 'up', lease: 'held' });
      redis.disconnect();
      skipMs = 30_000;
      expect(indicator.isHealthy().snowflake).toMatchObject({ status: 'up', lease: 'reserve' });
      expect(ids.isValid(ids.nextId())).toBe(true);
      skipMs = 120_000;
      expect(indicator.isHealthy().snowflake).toMatchObject({ status: 'down', lease: 'expired' });
      expect(() => ids.nextId()).toThrow(fault('LEASE_EXPIRED'));
    } finally {
      redis.disconnect();
      await server.stop();
    }
  });
});
