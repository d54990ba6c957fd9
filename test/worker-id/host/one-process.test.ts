import { randomUUID } from 'node:crypto';
import { afterEach, beforeEach, describe, expect, it, jest } from '@jest/globals';
import { compile, fault, isRising, T } from '../../support/boot.js';
import { SnowflakeModule, SnowflakeService } from '../../../lib/index.js';

let namespace;
beforeEach(() => void (namespace = randomUUID()));
afterEach(() => void jest.useRealTimers());

async function boot(options = {}) {
  const root = SnowflakeModule.forRoot({ namespace, sequenceStart: 'zero', ...options });
  const app = await compile({ imports: [root] });
  return { app, ids: app.get(SnowflakeService) };
}

/** Boots an app, takes IDs and shuts it down. */
async function run(options, count) {
  const { app, ids } = await boot(options);
  const list = ids.nextIds(count);
  expect(ids.status().issued).toBe(count);
  await app.close();
  return { list, ...ids.parse(list[0]) };
}

describe('two generators', () => {
  it.each([{ workerId: 1 }, {}])(
    'share one sequence with %j, until the last closes',
    async (given) => {
      const [{ ids: one }, { ids: other }] = await Promise.all([boot(given), boot(given)]);
      const list = Array.from({ length: 2000 }, (_, n) => (n % 2 ? one : other).nextId());
      await one.close();
      expect(() => one.nextId()).toThrow(fault('CLOSED'));
      expect(isRising([...list, other.nextId()])).toBe(true);
    },
  );

  it('take two worker IDs when one is classic and one is sharded', async () => {
    const [{ ids: classic }, { ids: sharded }] = [await boot(), await boot({ layout: 'sharded' })];
    const list = Array.from({ length: 1000 }, (_, shardKey) => [
      classic.nextId(),
      sharded.nextId({ shardKey }),
    ]);
    expect(classic.workerId).not.toBe(sharded.workerId);
    expect(new Set(list.flat()).size).toBe(2000);
  });

  it('share no sequence when one layout ends sooner', async () => {
    let now = T;
    const options = { workerId: 1, epoch: T, clock: () => now };
    await boot(options);
    const layout = { timestampBits: 31, workerBits: 10, sequenceBits: 12 };
    const { ids } = await boot({ ...options, layout });
    now += 2 ** 31;
    expect(() => ids.nextNumber()).toThrow(fault('LAYOUT_EXPIRED'));
  });
});

describe('apps that a test boots in turn', () => {
  it.each([{}, { workerId: 1 }, { layout: 'safe53' }])(
    'go on in the same tick with %j',
    async (options) => {
      jest.useFakeTimers({ now: T });
      const runs = [];
      for (let turn = 0; turn < 10; turn++) runs.push(await run(options, 3));
      expect(isRising(runs.flatMap(({ list }) => list))).toBe(true);
      expect(new Set(runs.map(({ timestamp }) => timestamp)).size).toBe(1);
    },
  );

  it('repeat no ID at one frozen date, with boots in real time between', async () => {
    const runs = [];
    for (let turn = 0; turn < 20; turn++) {
      jest.useFakeTimers({ now: T });
      runs.push(await run({}, 100));
      jest.useRealTimers();
      await run({}, 1);
    }
    expect(new Set(runs.flatMap(({ list }) => list)).size).toBe(2000);
    expect(runs.map(({ timestamp }) => timestamp)).toEqual(Array(20).fill(T));
  });

  it.each([{}, { workerId: 1 }])('repeat no ID as layouts change with %j', async (options) => {
    jest.useFakeTimers({ now: T });
    const runs = [];
    for (const layout of ['classic', 'sharded', 'classic', 'sharded', 'sharded']) {
      runs.push(await run({ ...options, layout }, 500));
    }
    expect(isRising(runs.flatMap(({ list }) => list))).toBe(true);
  });

  it.each([{}, { workerId: 1 }, { workerId: '8-9' }])(
    'follow a clock that is set back with %j',
    async (options) => {
      for (const now of [T + 1e9, T + 5000, T, T - 1e9]) {
        jest.useFakeTimers({ now });
        expect((await run(options, 1)).timestamp).toBe(now);
      }
    },
  );

  it.each([{}, { workerId: 1 }])('boot unclosed at any date with %j', async (options) => {
    for (const now of [T, T + 1e12, T - 4e11, T]) {
      jest.useFakeTimers({ now });
      const { ids } = await boot(options);
      expect(ids.parse(ids.nextId()).timestamp).toBe(now);
    }
  });
});
