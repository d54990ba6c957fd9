import { createHash } from 'node:crypto';
import { chmodSync, mkdirSync, readdirSync, readFileSync, rmSync } from 'node:fs';
import { symlinkSync, writeFileSync } from 'node:fs';
import { dirname, join } from 'node:path';
import { expect, it } from '@jest/globals';
import { fault, isRising } from '../../support/boot.js';
import { Host } from '../../support/host.js';
import { describeWith } from '../../support/installed.js';

const test = (name, body) => it.concurrent(name, Host.test(body));
/** Four IDs a tick, so a short burst borrows far. */
const TINY = { timestampBits: 41, workerBits: 10, sequenceBits: 2 };
const BORROWING = { layout: TINY, onSequenceExhausted: 'borrow-future' };

const markOf = (host) => Number(readFileSync(host.marks()[0], 'utf8').split(' ')[1]);

/** Takes IDs in a new process, and kills it. */
async function run(host, options, count, env = {}) {
  const child = await host.start({ sequenceStart: 'zero', ...options }, { env });
  const taken = await child.call('take', count);
  await child.kill();
  return { ...taken, lines: child.lines };
}

for (const onClockBackwards of ['throw', 'wait', 'borrow-future']) {
  test(`a restart after a burst that borrowed is no fault under ${onClockBackwards}`, async (host) => {
    const options = { ...BORROWING, workerId: 1, onClockBackwards };
    const old = await run(host, options, 12_000);
    expect(old.timestamp - old.before).toBeGreaterThan(2900);
    expect(isRising([...old.list, ...(await run(host, options, 10)).list])).toBe(true);
  });
}

for (const layout of ['classic', 'safe53']) {
  test(`after kill -9, ${layout} waits out the mark's lead and has the right time`, async (host) => {
    const old = await run(host, { layout }, 10);
    const next = await run(host, { layout }, 1);
    expect(isRising([...old.list, ...next.list])).toBe(true);
    expect(next.timestamp).toBeLessThanOrEqual(next.after);
    expect(next.workerId).toBe(old.workerId);
  });
}

test('a clean shutdown lowers the mark to the last tick used', async (host) => {
  const child = await host.start();
  const { timestamp } = await child.call('take', 1);
  expect(markOf(host)).toBeGreaterThan(timestamp + 1);
  await child.call('close');
  expect(markOf(host)).toBe(timestamp + 1);
});

test('a mark in the stored format is found: a pool passes over it, a fixed ID names it', async (host) => {
  const digest = createHash('sha256').update(host.env.SNOWFLAKE_NAMESPACE).digest('hex');
  const name = `snowflake-id-${digest.slice(0, 32)}-8-1288834974657-1ms-worker-sequence-10-12`;
  const path = join(host.folder, 'nestjs-snowflake-id', name);
  mkdirSync(dirname(path), { mode: 0o700 });
  writeFileSync(path, 'v1 0003155760001001 0003155760000000\n');

  expect((await host.start({ workerId: '8-9' })).workerId).toBe(9);
  await expect(host.start({ workerId: 8 })).rejects.toThrow(`2070-01-01T00:00:01.001Z`);
  await expect(host.start({ workerId: 8 })).rejects.toThrow(`delete ${path}`);
  rmSync(path);
  expect((await host.start({ workerId: 8 })).healthy).toBe(true);
});

test('an empty, torn or overlong mark is survived, and written again', async (host) => {
  await run(host, {}, 1);
  for (const text of ['', 'v1 00031557', '\0'.repeat(100)]) {
    writeFileSync(host.marks()[0], text);
    const { timestamp } = await run(host, {}, 1);
    expect(markOf(host)).toBeGreaterThan(timestamp);
  }
});

test('with nowhere to write, it warns once, and a restart still skips the tick', async (host) => {
  const env = { XDG_STATE_HOME: '/dev/null/state', TMPDIR: '/dev/null/tmp' };
  const old = await run(host, { layout: 'safe53' }, 5, env);
  const next = await run(host, { layout: 'safe53' }, 5, env);
  expect(next.lines.filter((line) => /cannot be saved/.test(line))).toHaveLength(1);
  expect(isRising([...old.list, ...next.list])).toBe(true);
});

test('marks go to the temporary folder when the home folder is no use', async (host) => {
  await run(host, {}, 1, { XDG_STATE_HOME: '/dev/null/state' });
  expect(readdirSync(join(host.folder, `nestjs-snowflake-id-${process.geteuid()}`))).toHaveLength(
    1,
  );
});

test('a link, or a folder that others can write to, gets no marks', async (host) => {
  const [target, open] = ['target', 'nestjs-snowflake-id'].map((name) => join(host.folder, name));
  mkdirSync(target, { mode: 0o700 });
  symlinkSync(target, join(host.folder, `nestjs-snowflake-id-${process.geteuid()}`));
  mkdirSync(open);
  chmodSync(open, 0o777);
  await run(host, {}, 1);
  expect([...readdirSync(target), ...readdirSync(open)]).toEqual([]);
});

test('a blocked event loop costs nothing, and a removed mark comes back', async (host) => {
  const child = await host.start();
  await child.call('take', 1);
  rmSync(dirname(host.marks()[0]), { recursive: true });
  await child.call('block', 1500);
  const { before, timestamp, after } = await child.call('take', 1);
  expect(before <= timestamp && timestamp <= after).toBe(true);
  expect(host.marks()).toHaveLength(1);
});

describeWith('faketime')('a real clock step', () => {
  const cases = { 'default options': [{}, 1000], 'a burst that borrowed': [BORROWING, 12_000] };
  for (const [name, [options, count]] of Object.entries(cases)) {
    test(`of 6 s across a restart is absorbed, after ${name}`, async (host) => {
      const old = await run(host, options, count);
      const next = await run(host, options, 10, host.setClock('-6'));
      expect(next.after).toBeLessThan(Date.now() - 5000);
      expect(next.workerId).toBe(old.workerId);
      expect(isRising([...old.list, ...next.list])).toBe(true);
    });
  }

  test('across a restart fails the boot of a fixed ID under throw', async (host) => {
    const options = { workerId: 1, onClockBackwards: 'throw' };
    await run(host, options, 1, host.setClock('+3600'));
    await expect(host.start(options)).rejects.toEqual(fault('CLOCK_BACKWARDS'));
  });

  test('in a running process is absorbed', async (host) => {
    const child = await host.start({}, { env: host.setClock('+0') });
    const old = await child.call('take', 1000);
    host.setClock('-9');
    const next = await child.call('take', 10_000);
    expect(isRising([...old.list, ...next.list])).toBe(true);
    expect((await child.call('status')).clockSteps).toBe(1);
  });
});
