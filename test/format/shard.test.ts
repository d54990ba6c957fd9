import { crc32 } from 'node:zlib';
import { describe, expect, it } from '@jest/globals';
import fc from 'fast-check';
import { createCodec } from '../../lib/core.js';
import { layoutOf } from '../../lib/format/codec.js';
import { fault, isRising, service, serviceAt, T } from '../support/boot.js';

const sharded = createCodec({ layout: 'sharded' });
const wide = createCodec({
  layout: { timestampBits: 30, workerBits: 0, sequenceBits: 1, shardBits: 30 },
});
const lowBits = (key) => wide.shardOf(key, 2 ** 30);

describe('a shard key', () => {
  // Users have stored rows by these. From Python's zlib.crc32 of the lower-case text.
  it.each([
    ['550e8400-e29b-41d4-a716-446655440000', 3225157873, 49],
    ['550E8400-E29B-41D4-A716-446655440000', 3225157873, 49],
    ['ada@example.com', 2266814112, 32],
    ['tenant-42', 1247496908, 12],
    ['雪花', 3732043338, 10],
  ])('pins the text %s', (key, crc, shard) => {
    expect(lowBits(key)).toBe(crc % 2 ** 30);
    expect(sharded.shardOf(key, 64)).toBe(shard);
  });

  it('gives the low bits of a whole number in any form', () => {
    const property = fc.property(fc.bigInt(0n, 2n ** 90n), fc.bigInt(0n, 90n), (big, shift) => {
      const key = big >> shift;
      const forms = [key, `${key}`, `00${key}`, ...(key < 2n ** 53n ? [Number(key)] : [])];
      expect([...new Set(forms.map(lowBits))]).toEqual([Number(key % 2n ** 30n)]);
    });
    fc.assert(property, { seed: 3, numRuns: 500 });
  });

  it("hashes other text as zlib's CRC-32 does, whatever the case of A to Z", () => {
    const property = fc.property(fc.string({ unit: 'grapheme' }), (text) => {
      const lower = `x${text}x`.replace(/[A-Z]/g, (letter) => letter.toLowerCase());
      expect(lowBits(`X${text}x`)).toBe(crc32(lower) % 2 ** 30);
    });
    fc.assert(property, { seed: 3, numRuns: 300 });
  });

  it.each([
    [undefined],
    [null],
    [''],
    [' 7'],
    ['7\n'],
    [-1],
    [-1n],
    [1.5],
    [2 ** 53],
    [{}],
    ['x'.repeat(1001)],
  ])('refuses bad key %#, and uses up no ID', async (shardKey) => {
    const ids = await service({ layout: 'sharded' });
    expect(() => ids.nextId({ shardKey })).toThrow(/Invalid shardKey/);
    expect(() => ids.shardOf(shardKey, 4)).toThrow(fault('INVALID_ARGUMENT'));
    expect(ids.status().issued).toBe(0);
  });

  it('is never ignored', async () => {
    const ids = await service({ layout: 'safe53' });
    const options = { shardKey: 7 };
    for (const call of [
      () => ids.nextId(options),
      () => ids.nextBigInt(options),
      () => ids.nextNumber(options),
      () => ids.nextIdAsync(options),
      () => ids.nextIds(2, options),
      () => ids.fill(new BigInt64Array(2), options),
      () => ids.backfill({ workerId: 1 })(T, options),
    ]) {
      await expect(async () => call()).rejects.toThrow('Layout safe53 has no shard field');
    }
    expect(() => ids.nextId({ shardkey: 7 })).toThrow("'shardkey'. Use only: shardKey");
    expect(() => ids.nextId('7')).toThrow('Pass { shardKey }');
  });
});

describe('the sharded layout', () => {
  it('keeps a family on one shard, for any number of shards', async () => {
    const ids = await service({ layout: 'sharded' });
    for (const user of [ids.nextId(), ids.nextId(), 12345, 'ada@example.com']) {
      const order = ids.nextId({ shardKey: user });
      const lines = ids.nextIds(100, { shardKey: order });
      expect(isRising([order, ...lines])).toBe(true);
      for (const shards of [3, 4, 8, 64]) {
        const places = [user, order, ...lines].map((id) => ids.shardOf(id, shards));
        expect([...new Set(places)]).toEqual([ids.parse(order).shard % shards]);
      }
    }
    expect(() => ids.shardOf(1, 65)).toThrow(/shards: 65.*1 to 64/);
  });

  it.each([1, 2, 4, 8])('spreads every %ith ID with no key evenly', async (stride) => {
    const { ids } = await serviceAt(T, { layout: 'sharded' });
    const counts = Array(64).fill(0);
    const list = ids.nextIds(6400 * stride).filter((_id, at) => at % stride === 0);
    for (const id of list) counts[ids.parse(id).shard]++;
    expect(Math.min(...counts)).toBeGreaterThan(90);
    expect(Math.max(...counts)).toBeLessThan(110);
  });

  it('has the signature and the ranges of classic, and other layouts have no shard', () => {
    const classic = createCodec();
    expect(layoutOf(sharded).signature).toBe('1288834974657-1ms-worker-sequence-10-12');
    expect(layoutOf(classic).signature).toBe(layoutOf(sharded).signature);
    expect(sharded.rangeOf(T, T + 5)).toEqual(classic.rangeOf(T, T + 5));
    expect(classic.parse(1)).not.toHaveProperty('shard');
    expect(() => classic.compose({ timestamp: T, shard: 1 })).toThrow(/shard: 1/);
  });

  it('keeps its fields', () => {
    const parts = {
      timestamp: 1735689600000,
      datacenterId: 0,
      workerId: 21,
      sequence: 3,
      shard: 9,
    };
    expect(sharded.compose(parts)).toBe('1874244142494732489');
    expect(sharded.parse('1874244142494732489')).toEqual(parts);
  });

  it('has a signature of its own where the worker ID lies between sequence and shard', () => {
    const base = { timestampBits: 41, workerBits: 10, order: 'sequence-worker' };
    const signatureOf = (bits) => layoutOf(createCodec({ layout: { ...base, ...bits } })).signature;
    expect(signatureOf({ sequenceBits: 6, shardBits: 6 })).not.toBe(
      signatureOf({ sequenceBits: 12 }),
    );
  });
});
