// A rolling upgrade on one host, and a rollback: this build beside the released one.
import { beforeAll, expect } from '@jest/globals';
import { isRising } from '../../support/boot.js';
import { BORROWING, hostTest as test, workerIds } from '../../support/host.js';
import { releasedPackage } from '../../support/released.js';

beforeAll(() => void releasedPackage(), 120_000);

test('old and new processes share a range, and no ID', async (host) => {
  const options = { workerId: '8-11', sequenceStart: 'zero' };
  const children = [];
  for (const released of [true, false, true, false]) {
    children.push(await host.start(options, { released }));
  }
  expect(workerIds(children)).toEqual([8, 9, 10, 11]);
  const batches = await Promise.all(children.map((child) => child.call('take', 10_000)));
  expect(new Set(batches.flatMap(({ list }) => list)).size).toBe(40_000);
});

test('each version starts above what the other borrowed before it was killed', async (host) => {
  const options = { ...BORROWING, workerId: 1 };
  const lists = [];
  for (const released of [true, false, true]) {
    lists.push((await host.run(options, 10_000, { released })).list);
  }
  expect(isRising(lists.flat())).toBe(true);
});

test('the released version starts above the tail of a new one that is draining', async (host) => {
  const options = { ...BORROWING, workerId: 1 };
  const draining = await host.start(options, { inNest: true });
  await draining.call('take', 16_000);
  await draining.call('shutDown');
  const drained = await draining.call('take', 60);
  await draining.kill();
  const next = await host.run(options, 1, { released: true });
  expect(isRising([...drained.list, ...next.list])).toBe(true);
});
