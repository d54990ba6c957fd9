import { expect, it } from '@jest/globals';
import fc from 'fast-check';
import { createCodec } from '../../lib/core.js';
import { fault, isRising, serviceAt, T } from '../support/boot.js';

const classic = createCodec();

it('gives 5,000 rows of one time 5,000 IDs, and spills into the next tick', () => {
  const idAt = classic.backfill({ workerId: 1023 });
  const list = Array.from({ length: 5000 }, () => idAt(new Date(T)));
  expect(isRising(list)).toBe(true);
  expect(classic.parse(list[4095])).toMatchObject({ timestamp: T, workerId: 1023, sequence: 4095 });
  expect(classic.parse(list[4096])).toMatchObject({ timestamp: T + 1, sequence: 0 });
});

it('puts rows in any order in the first tick with room, and repeats itself', () => {
  const layout = {
    timestampBits: 41,
    workerBits: 4,
    sequenceBits: 1,
    shardBits: 3,
    timeUnitMs: 10,
  };
  const codec = createCodec({ layout, epoch: 0 });
  // Around a multiple of 1,024 ticks, where the counts go on under another key.
  const offsets = fc.array(fc.integer({ min: -100, max: 100 }), { minLength: 40, maxLength: 90 });
  const property = fc.property(offsets, (list) => {
    const times = list.map((offset) => 2 ** 23 * 10_000 + offset);
    const run = () => {
      const idAt = codec.backfill({ workerId: 2 });
      return times.map((time) => idAt(time));
    };
    const used = [];
    for (const time of times) {
      let start = time - (time % 10);
      while (used.filter((it) => it === start).length === 2) start += 10;
      used.push(start);
    }
    const ids = run();
    expect(ids.map((id) => codec.parse(id).timestamp)).toEqual(used);
    expect(new Set(ids.map((id) => BigInt(id) >> 3n)).size).toBe(ids.length);
    expect(run()).toEqual(ids);
  });
  fc.assert(property, { seed: 4, numRuns: 100 });
});

it('takes a shard key', () => {
  const codec = createCodec({ layout: 'sharded' });
  expect(codec.parse(codec.backfill({ workerId: 1 })(T, { shardKey: 69 })).shard).toBe(5);
});

it.each([[0], [Date.now() + 3_600_000], [new Date(NaN)], ['2020-01-01'], [null], [1735689600]])(
  'refuses bad time %#',
  (time) => {
    expect(() => classic.backfill({ workerId: 1 })(time)).toThrow(fault('INVALID_ARGUMENT'));
  },
);

it.each([
  [undefined, /workerId: undefined/],
  [{ workerId: 1024 }, /workerId: 1024/],
  [{ workerID: 1 }, /'workerID'/],
])('refuses the options %j', (options, message) => {
  expect(() => classic.backfill(options)).toThrow(message);
});

it("uses a generator's clock and datacenter, and keeps clear of its own IDs", async () => {
  const { ids, time } = await serviceAt(T, { layout: 'twitter', datacenterId: 3, workerId: 1 });
  const [own, other] = [1, 2].map((workerId) => ids.backfill({ workerId }));
  time.now += 10;
  expect(ids.parse(other(T + 10))).toMatchObject({ datacenterId: 3, workerId: 2 });
  expect(() => other(T + 11)).toThrow(/to now/);
  expect(ids.parse(own(T - 1)).timestamp).toBe(T - 1);
  expect(() => own(T)).toThrow('This generator has worker ID 1 from 2025-01-01T00:00:00.657Z');
});
