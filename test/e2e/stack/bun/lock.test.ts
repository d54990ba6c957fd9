import { readdirSync } from 'node:fs';
import { resolve } from 'node:path';
import { expect } from '@jest/globals';
import { isRising } from '../../../support/boot.js';
import { BORROWING, hostTest as test, workerIds } from '../../../support/host.js';

// npm installs only the builds that suit this machine.
const BUILDS = 'test/e2e/stack/bun/node_modules/@oven';
const bun = { command: [resolve(BUILDS, readdirSync(BUILDS)[0], 'bin/bun')] };

test('Bun, Node and the released version on Node all keep each other out', async (host) => {
  const children = [];
  for (const how of [{ released: true }, bun, {}, bun, { released: true }]) {
    children.push(await host.start({ workerId: '1-5' }, how));
  }
  expect(workerIds(children)).toEqual([1, 2, 3, 4, 5]);
});

test('a Nest app on Bun gives its worker ID back at shutdown', async (host) => {
  const app = await host.start({ workerId: 1 }, { ...bun, inNest: true });
  const { list } = await app.call('take', 1000);
  await app.call('shutDown');
  expect(isRising([...list, ...(await host.run({ workerId: 1 }, 1)).list])).toBe(true);
});

test('Bun starts above what it borrowed before it was killed', async (host) => {
  const run = async (count) => (await host.run({ ...BORROWING, workerId: 1 }, count, bun)).list;
  expect(isRising([...(await run(16_000)), ...(await run(10))])).toBe(true);
});
