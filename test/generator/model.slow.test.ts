import { expect, it } from '@jest/globals';
import fc from 'fast-check';
import { createGenerator } from '../../lib/core.js';
import { anyLayout, lowBits, Model } from './model.js';

const CALLS = {
  nextId: (ids, key) => [ids.nextId(key)],
  nextBigInt: (ids, key) => [ids.nextBigInt(key)],
  nextNumber: (ids, key) => [ids.nextNumber(key)],
  nextIdAsync: async (ids, key) => [await ids.nextIdAsync(key)],
  nextIds: (ids, key, count) => ids.nextIds(count, key),
  fill: (ids, key, count) => [...ids.fill(new BigInt64Array(count + 1).subarray(1), key)],
};

const policy = fc.constantFrom('wait', 'throw', 'borrow-future');
const fraction = fc.double({ min: 0, max: 0.999, noNaN: true });
const scenario = fc.record({
  layout: anyLayout,
  onClockBackwards: policy,
  onSequenceExhausted: policy,
  driftTicks: fc.integer({ min: 0, max: 20 }),
  at: fc.tuple(fraction, fraction, fraction),
  steps: fc.array(
    fc.record({
      ticks: fc.oneof(fc.constant(0), fc.double({ min: -6, max: 6, noNaN: true })),
      call: fc.constantFrom(...Object.keys(CALLS)),
      shardKey: fc.maxSafeNat(),
      count: fc.oneof(fc.nat(40), fc.nat(150)),
    }),
    { minLength: 10, maxLength: 40 },
  ),
});

it('matches a bigint model over random layouts, policies, clock steps and calls', async () => {
  const outcomes = new Set();
  const run = async ({ layout, driftTicks, at, steps, ...policies }) => {
    const ticks = 2 ** Math.min(layout.timestampBits, 63 - lowBits(layout));
    let now = Math.floor(1000 + at[0] * (ticks - 4000)) * layout.timeUnitMs;
    const options = {
      ...policies,
      layout,
      workerId: Math.floor(at[1] * 2 ** layout.workerBits),
      datacenterId: Math.floor(at[2] * 2 ** layout.datacenterBits),
      maxDriftMs: driftTicks * layout.timeUnitMs,
    };
    const model = new Model(options);
    const fixed = { epoch: 0, maxWaitMs: 0, sequenceStart: 'zero', clock: () => now };
    const ids = await createGenerator({ ...options, ...fixed }, { log() {}, warn() {} });

    let issued = 0;
    for (const step of steps) {
      now += Math.round(step.ticks * layout.timeUnitMs);
      if (step.call === 'nextNumber' && layout.timestampBits + lowBits(layout) > 53) continue;
      const count = ['nextIds', 'fill'].includes(step.call) ? step.count : 1;
      const key = layout.shardBits > 0 ? { shardKey: step.shardKey } : undefined;
      const expected = model.take(count, now, step.shardKey % 2 ** layout.shardBits);
      const actual = await (async () => CALLS[step.call](ids, key, count))().then(
        (list) => list.map(String),
        (error) => error.code,
      );
      expect(actual).toEqual(Array.isArray(expected) ? expected.map(String) : expected);
      outcomes.add(Array.isArray(expected) ? step.call : expected);
      if (Array.isArray(expected)) issued += expected.length;
    }
    expect(ids.status().issued).toBe(issued);
    await ids.close();
  };
  await fc.assert(fc.asyncProperty(scenario, run), { seed: 2, numRuns: 500 });
  expect(outcomes).toEqual(
    new Set([...Object.keys(CALLS), 'CLOCK_BACKWARDS', 'SEQUENCE_EXHAUSTED']),
  );
});
