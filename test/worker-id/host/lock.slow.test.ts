import cluster from 'node:cluster';
import { setTimeout as sleep } from 'node:timers/promises';
import { expect } from '@jest/globals';
import { fault } from '../../support/boot.js';
import { CHILD, hostTest as test, workerIds } from '../../support/host.js';
import { describeOnPosix } from '../../support/portable.js';

test('processes, cluster workers and threads with the same settings share no ID', async (host) => {
  cluster.setupPrimary({ exec: CHILD, args: ['{"options":{}}'], execArgv: [] });
  // As under PM2, which can number every process 0.
  const env = { ...host.env, JEST_WORKER_ID: '', NODE_APP_INSTANCE: '0', pm_id: '0' };
  const children = await Promise.all(
    [1, 2].flatMap(() => [
      host.start(),
      host.start({}, { thread: true }),
      host.adopt(cluster.fork(env)),
    ]),
  );
  expect(children.filter(({ inCluster }) => inCluster)).toHaveLength(2);
  expect(new Set(workerIds(children)).size).toBe(6);
  const batches = await Promise.all(children.map((child) => child.call('take', 10_000)));
  expect(new Set(batches.flatMap(({ list }) => list)).size).toBe(60_000);
});

test('a lone process gets the same worker ID at each start', async (host) => {
  const first = await host.start();
  await first.kill();
  expect((await host.start()).workerId).toBe(first.workerId);
});

test('a range gives each process one ID, and refuses one too many', async (host) => {
  const start = () => host.start({}, { env: { SNOWFLAKE_WORKER_ID: '8-9' } });
  expect(workerIds(await Promise.all([start(), start()])).sort()).toEqual([8, 9]);
  await expect(start()).rejects.toThrow(/Each of the 2 worker IDs from SNOWFLAKE_WORKER_ID 8-9/);
});

describeOnPosix('a suspended holder', () => {
  test('keeps its fixed ID', async (host) => {
    const holder = await host.start({ workerId: 33 });
    await holder.call('take', 1);
    holder.handle.kill('SIGSTOP');
    // The same bits under another preset's name, from a private temporary folder.
    const twin = { layout: 'twitter', datacenterId: 1, workerId: 1 };
    const refusal = host.start(twin, { env: { TMPDIR: '/nonexistent' } });
    await expect(refusal).rejects.toEqual(fault('WORKER_ID_TAKEN'));
    await expect(refusal).rejects.toThrow(/SNOWFLAKE_NAMESPACE/);

    holder.handle.kill('SIGCONT');
    const { before, timestamp, after } = await holder.call('take', 1);
    expect(before <= timestamp && timestamp <= after).toBe(true);
    expect((await holder.call('status')).waits).toBe(0);
  });
});

test('another namespace or datacenter may use the same ID', async (host) => {
  const options = { layout: 'twitter', workerId: 7 };
  const namespace = `${host.env.SNOWFLAKE_NAMESPACE}/../other`;
  const starts = [options, { ...options, namespace }, { ...options, datacenterId: 1 }];
  expect(workerIds(await Promise.all(starts.map((it) => host.start(it))))).toEqual([7, 7, 7]);
});

test('a reload, where the old process outlives the start of the new, keeps its ID', async (host) => {
  const old = await host.start({ workerId: 7 });
  const starting = host.start({ workerId: 7 });
  await sleep(3000);
  const last = (await old.call('take', 1)).list[0];
  await old.kill();
  const [first] = (await (await starting).call('take', 1)).list;
  expect(BigInt(first)).toBeGreaterThan(BigInt(last));
});

test('the ESM and CommonJS copies share a sequence, and nothing keeps the process alive', async (host) => {
  const printed = await host.evaluate(
    `import { createRequire } from 'node:module';
     const esm = await import('./dist/esm/core.js');
     const cjs = createRequire(import.meta.url)('./dist/cjs/core.js');
     const [a, b] = await Promise.all([esm, cjs].map((it) => it.createGenerator({ workerId: 1 })));
     const small = await esm.createGenerator({ workerId: 1, layout: 'sonyflake' });
     a.nextIds(5);
     console.log(b.status().issued, small.status().issued,
       new cjs.SnowflakeError('CLOSED', '') instanceof esm.SnowflakeError);`,
  );
  expect(printed).toBe('5 0 true');
});

test('one ID on two clocks is refused within a process too', async (host) => {
  const printed = await host.evaluate(
    `import { createGenerator } from 'nestjs-snowflake-id/core';
     const start = () => createGenerator({ workerId: 1, clock: () => Date.now() });
     await start();
     await start().catch((error) => console.log(error.code));`,
  );
  expect(printed).toBe('WORKER_ID_TAKEN');
});

test('a lease can lock its worker ID, beside another ID space but not its own', async (host) => {
  const { timestamp } = await host.run({ workerId: 7 }, 1);
  await host.start({ workerId: 8 });
  const printed = await host.evaluate(
    `import { processEnvironment } from './dist/modules/options/environment.js';
import { readSettings } from './dist/modules/options/settings.js';
     import { lockOnHost } from './dist/modules/worker-id/host/host-lock.js';
     const lock = async (id, layout) => lockOnHost(await readSettings({ layout }, processEnvironment), id);
     const first = await lock(7);
     const others = [await lock(8), await lock(7, 'sharded'), await lock(7, 'sonyflake')];
     const { fromMs } = first;
     first.unlock(fromMs + 5);
     console.log(fromMs > ${timestamp}, ...others.map(Boolean), (await lock(7)).fromMs - fromMs);`,
  );
  expect(printed).toBe('true false false true 5');
});

test('replicas on a known platform are refused with no NODE_ENV', async (host) => {
  const env = { AWS_LAMBDA_FUNCTION_NAME: 'api' };
  await expect(host.start({}, { env })).rejects.toEqual(fault('HOSTNAME_UNSAFE'));
});
