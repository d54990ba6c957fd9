// How a lease URL combines with worker IDs, named generators and the testing module.
import { randomUUID } from 'node:crypto';
import { afterAll, afterEach, beforeAll, beforeEach, expect, it } from '@jest/globals';
import { Redis } from 'ioredis';
import { getSnowflakeToken, SnowflakeModule, SnowflakeService } from '../../../../lib/index.js';
import { SnowflakeTestingModule } from '../../../../lib/integrations/testing.js';
import { redisLease } from '../../../../lib/worker-id/lease/stores/redis.js';
import { compile, fault } from '../../../support/boot.js';
import { describeWith } from '../../../support/installed.js';
import { startRedis } from '../../../support/servers.js';
import { start } from './rig.js';

describeWith('redis-server')('under SNOWFLAKE_LEASE_URL', () => {
  let server, redis, namespace;
  beforeAll(async () => {
    server = await startRedis();
    redis = new Redis(server.url);
  });
  afterAll(() => redis.quit().then(() => server.stop()));
  beforeEach(() => {
    process.env.SNOWFLAKE_LEASE_URL = server.url;
    process.env.SNOWFLAKE_NAMESPACE = namespace = randomUUID();
  });
  afterEach(() => {
    delete process.env.SNOWFLAKE_LEASE_URL;
    delete process.env.SNOWFLAKE_NAMESPACE;
  });

  const app = (...all) =>
    compile({ imports: all.map((options) => SnowflakeModule.forRoot(options)) });
  /** The layout that the namespace is set up for. */
  const owner = async () =>
    JSON.parse(await redis.hget(`snowflake-id:leases:${namespace}`, 'namespace'))?.layout;
  const PHOTOS = { name: 'photos', layout: 'instagram' };
  /** It has two worker IDs, so that holders who do not see each other soon share one. */
  const TWO = { timestampBits: 41, workerBits: 1, sequenceBits: 12 };

  it('a bare forRoot() leases', async () => {
    expect((await app({})).get(SnowflakeService).status().lease).toBe('held');
  });

  it.each([
    [7, [7]],
    ['40-41', [40, 41]],
    [{ from: 9, to: 9 }, [9]],
    [() => 12, [12]],
  ])('the worker ID %p limits the lease', async (workerId, allowed) => {
    const ids = (await app({ workerId })).get(SnowflakeService);
    expect(allowed).toContain(ids.workerId);
    expect(await redis.hexists(`snowflake-id:leases:${namespace}`, ids.workerId)).toBe(1);
  });

  it('a fixed worker ID that another machine holds is refused', async () => {
    const elsewhere = await start(undefined, {
      namespace,
      workerId: redisLease(redis, { range: { from: 7, to: 7 } }),
    });
    expect(elsewhere.workerId).toBe(7);
    await expect(app({ workerId: 7 })).rejects.toEqual(fault('WORKER_ID_TAKEN'));
  });

  it('named generators share the lease if they look alike, and otherwise keep apart', async () => {
    const epoch = '2024-01-01';
    const module = await app(
      PHOTOS,
      { name: 'usual' },
      { name: 'orders', epoch },
      { name: 'users', epoch, layout: 'sharded' },
      { epoch },
    );
    const workerOf = (name?) => module.get(getSnowflakeToken(name)).workerId;
    expect(await owner()).toBe(`${Date.parse(epoch)}-1ms-worker-sequence-10-12`);
    expect(workerOf('orders')).toBe(workerOf());
  });

  it("a default generator's options can inject a named generator", async () => {
    const inject = [getSnowflakeToken('photos')];
    const imports = [
      SnowflakeModule.forRoot(PHOTOS),
      SnowflakeModule.forRootAsync({ inject, useFactory: () => ({}) }),
    ];
    expect((await compile({ imports })).get(SnowflakeService).status().lease).toBe('held');
  }, 10_000);

  it.each([
    ['a script', () => ({ leaseUrl: server.url, workerId: '0-1' })],
    ['a lease built in code', () => ({ workerId: redisLease(redis) })],
  ])("%s with a named generator's layout uses the same records", async (_, options) => {
    await app({}, { name: 'two', layout: TWO, workerId: 0 });
    expect((await start(undefined, { namespace, layout: TWO, ...options() })).workerId).toBe(1);
  });

  it("a named generator joins a namespace that another service's default generator set up", async () => {
    await app({ layout: TWO, workerId: 0 });
    expect((await app({ name: 'two', layout: TWO })).get(getSnowflakeToken('two')).workerId).toBe(
      1,
    );
  });

  it('a default generator with another layout is still refused', async () => {
    await app({});
    await expect(app({ layout: 'instagram' })).rejects.toEqual(fault('LEASE_MISMATCH'));
  });

  it('the testing module opens neither the URL nor a lazy client', async () => {
    const connections = async () => /total_connections_received:\d+/.exec(await redis.info())[0];
    const before = await connections();
    const lazy = new Redis(server.url, { lazyConnect: true });
    const imports = [
      SnowflakeModule.forRoot({ leaseUrl: server.url }),
      SnowflakeModule.forRoot({ name: 'lazy', workerId: redisLease(lazy) }),
      SnowflakeTestingModule.forRoot(),
    ];
    (await compile({ imports })).get(getSnowflakeToken('lazy')).nextId();
    expect([await connections(), lazy.status]).toEqual([before, 'wait']);
  });
});
