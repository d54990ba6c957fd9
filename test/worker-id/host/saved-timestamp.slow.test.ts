import { mkdirSync, readdirSync, rmSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { expect } from '@jest/globals';
import { fault, isRising } from '../../support/boot.js';
import { BORROWING, hostTest as test } from '../../support/host.js';
import { describeWith } from '../../support/installed.js';

for (const onClockBackwards of ['throw', 'wait', 'borrow-future']) {
  test(`a restart after a burst that borrowed is no fault under ${onClockBackwards}`, async (host) => {
    const options = { ...BORROWING, workerId: 1, onClockBackwards };
    const old = await host.run(options, 12_000);
    expect(old.timestamp - old.before).toBeGreaterThan(2900);
    expect(isRising([...old.list, ...(await host.run(options, 10)).list])).toBe(true);
  });
}

for (const layout of ['classic', 'safe53']) {
  test(`after kill -9, ${layout} waits out the saved timestamp and has the right time`, async (host) => {
    const old = await host.run({ layout }, 10);
    const next = await host.run({ layout }, 1);
    expect(isRising([...old.list, ...next.list])).toBe(true);
    expect(next.timestamp).toBeLessThanOrEqual(next.after);
    expect(next.workerId).toBe(old.workerId);
  });
}

test('close() lowers the saved timestamp to the last tick used', async (host) => {
  const child = await host.start();
  const { timestamp } = await child.call('take', 1);
  expect(host.savedUntilMs()).toBeGreaterThan(timestamp + 1);
  await child.call('close');
  expect(host.savedUntilMs()).toBe(timestamp + 1);
});

test('a file in the stored format is found: a pool passes over it, a fixed ID names it', async (host) => {
  const path = join(
    host.stateFolder,
    `${host.lockName(8)}-1288834974657-1ms-worker-sequence-10-12`,
  );
  mkdirSync(host.stateFolder);
  writeFileSync(path, 'v1 0003155760001001 0003155760000000\n');

  expect((await host.start({ workerId: '8-9' })).workerId).toBe(9);
  await expect(host.start({ workerId: 8 })).rejects.toThrow(`2070-01-01T00:00:01.001Z`);
  await expect(host.start({ workerId: 8 })).rejects.toThrow(`delete ${path}`);
  rmSync(path);
  expect((await host.start({ workerId: 8 })).healthy).toBe(true);
});

test('an empty, torn or overlong file is survived, and written again', async (host) => {
  await host.run({}, 1);
  for (const text of ['', 'v1 00031557', '\0'.repeat(100)]) {
    writeFileSync(host.timestampFiles()[0], text);
    const { timestamp } = await host.run({}, 1);
    expect(host.savedUntilMs()).toBeGreaterThan(timestamp);
  }
});

test('classic and sharded take turns on one worker ID, and repeat no ID', async (host) => {
  const options = { workerId: 1, onSequenceExhausted: 'borrow-future' };
  const lists = [];
  for (const [layout, count] of [
    ['sharded', 150_000],
    ['classic', 5000],
    ['sharded', 5000],
  ]) {
    lists.push((await host.run({ ...options, layout }, count)).list);
  }
  expect(isRising(lists.flat())).toBe(true);
  expect(readdirSync(host.stateFolder)).toHaveLength(1);
});

describeWith('faketime')('a real clock step', () => {
  const cases = { 'default options': [{}, 1000], 'a burst that borrowed': [BORROWING, 12_000] };
  for (const [name, [options, count]] of Object.entries(cases)) {
    test(`of 6 s across a restart is absorbed, after ${name}`, async (host) => {
      const old = await host.run(options, count);
      const next = await host.run(options, 10, { env: host.setClock('-6') });
      expect(next.after).toBeLessThan(Date.now() - 5000);
      expect(next.workerId).toBe(old.workerId);
      expect(isRising([...old.list, ...next.list])).toBe(true);
    });
  }

  test('across a restart fails the boot of a fixed ID under throw', async (host) => {
    const options = { workerId: 1, onClockBackwards: 'throw' };
    await host.run(options, 1, { env: host.setClock('+3600') });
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

  const exits = { kill: undefined, 'close()': 'close', "Nest's shutdown": 'shutDown' };
  for (const [name, command] of Object.entries(exits)) {
    test(`ahead, seen only by status() and ${name}, does not stop the next boot`, async (host) => {
      const child = await host.start({ workerId: 1 }, { env: host.setClock('+0'), inNest: true });
      await child.call('take', 1);
      host.setClock('+3600');
      expect((await child.call('status')).healthy).toBe(true);
      if (command) await child.call(command);
      await child.kill();
      expect((await host.start({ workerId: 1 })).healthy).toBe(true);
    });
  }

  test('ahead at boot, and corrected before any ID, does not stop the next boot', async (host) => {
    const env = host.setClock('+3600');
    const child = await host.start({ workerId: 1 }, { env, inNest: true });
    host.setClock('+0');
    await child.call('shutDown');
    expect((await host.start({ workerId: 1 })).healthy).toBe(true);
    host.setClock('+3600');
    await expect(child.call('take', 1)).rejects.toEqual(fault('CLOSED'));
  });

  test('ahead from the boot on saves nothing if no ID is issued', async (host) => {
    const child = await host.start({ workerId: 1 }, { env: host.setClock('+3600') });
    await child.call('close');
    expect((await host.start({ workerId: 1 })).healthy).toBe(true);
  });
});
