import { execFile } from 'node:child_process';
import cluster from 'node:cluster';
import { readdirSync } from 'node:fs';
import { setTimeout as sleep } from 'node:timers/promises';
import { promisify } from 'node:util';
import { expect, it } from '@jest/globals';
import { fault } from '../../support/boot.js';
import { CHILD, Host } from '../../support/host.js';

const test = (name, body) => it.concurrent(name, Host.test(body));
const workerIds = (children) => children.map(({ workerId }) => workerId);
const node = async (host, code, ...flags) => {
  const args = [...flags, '--input-type=module', '-e', code];
  return (await promisify(execFile)(process.execPath, args, { env: host.env })).stdout.trim();
};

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

test('a fixed ID is refused while its holder lives, even suspended', async (host) => {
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
  const printed = await node(
    host,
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
  const printed = await node(
    host,
    `import { createGenerator } from 'nestjs-snowflake-id/core';
     const start = () => createGenerator({ workerId: 1, clock: () => Date.now() });
     await start();
     await start().catch((error) => console.log(error.code));`,
  );
  expect(printed).toBe('WORKER_ID_TAKEN');
});

for (const runner of ['JEST_WORKER_ID', 'VITEST']) {
  test(`under ${runner}, a fixed ID is shared and leaves nothing, but the hash claims`, async (host) => {
    const start = (options) => host.start(options, { env: { [runner]: '1' } });
    const children = await Promise.all([{ workerId: 7 }, { workerId: 7 }, {}, {}].map(start));
    await Promise.all(children.map((child) => child.call('take', 1)));
    expect(children[2].workerId).not.toBe(children[3].workerId);
    expect(readdirSync(host.folder)).toEqual([]);
    expect(children.slice(0, 2).map(({ workerId }) => workerId)).toEqual([7, 7]);
    await Promise.all(children.slice(2).map((child) => child.kill()));
    expect((await host.start({ workerId: 7 })).healthy).toBe(true);
  });
}

test('the fallback is refused only in production on a nameless platform', async (host) => {
  const start = (env) => host.start({}, { env });
  const risky = { NODE_ENV: 'production', K_SERVICE: 'api' };
  await expect(start(risky)).rejects.toEqual(fault('HOSTNAME_UNSAFE'));
  const started = await Promise.all([
    start({ NODE_ENV: 'production' }),
    start({ K_SERVICE: 'api' }),
    start({ ...risky, SNOWFLAKE_WORKER_ID: 'hostname' }),
  ]);
  const warnings = started.map(({ lines }) => lines.filter((line) => /odds/.test(line)).length);
  expect(warnings).toEqual([1, 0, 0]);
});
