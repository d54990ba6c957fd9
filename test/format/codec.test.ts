import { describe, expect, it } from '@jest/globals';
import fc from 'fast-check';
import { PRESETS } from '../../lib/format/presets.js';
import { createCodec } from '../../lib/core.js';
import { fault, serviceAt, T } from '../support/boot.js';

const seeded = { seed: 5, numRuns: 1000 };
const anyId = fc
  .tuple(fc.bigInt(0n, 2n ** 64n - 1n), fc.bigInt(0n, 20n))
  .map(([id, shift]) => id >> shift);
const wide = createCodec({ layout: 'discord' });
const classic = createCodec({ layout: 'classic' });
const presets = Object.keys(PRESETS);
const sign = (a, b) => (a < b ? -1 : a > b ? 1 : 0);

describe('compare', () => {
  it('orders by value, not as text, and can be passed to sort unbound', () => {
    expect(['1000000000000000000', '999999999999999999', 7, 8n].sort(wide.compare)).toEqual([
      7,
      8n,
      '999999999999999999',
      '1000000000000000000',
    ]);
  });

  it('agrees with bigint order in every mix of types, for neighbours too', () => {
    const forms = (id) => [id, String(id), ...(id < 2n ** 53n ? [Number(id)] : [])];
    fc.assert(
      fc.property(anyId, anyId, fc.constantFrom(0n, 1n, 10n, 2n ** 32n), (a, far, flip) => {
        for (const b of [far, a ^ flip]) {
          const results = forms(a).flatMap((x) => forms(b).map((y) => wide.compare(x, y)));
          expect([...new Set(results)]).toEqual([sign(a, b)]);
        }
      }),
      seeded,
    );
  });

  it.each(
    [
      Number('1785223470585921538'),
      ...[-1, 1.5, NaN, -1n, 2n ** 64n, null, undefined, true, {}, ['1']],
      ...['', 'abc', '1.58549E+18', '18446744073709551616', '-175928847299117063'],
      '175928847x299117063',
      ...[
        ' 175928847299117063',
        '175928847299117063\r',
        '0175928847299117063',
        '"1759288472991170"',
      ],
    ].map((bad) => [bad]),
  )('refuses %p on either side', (bad) => {
    for (const other of ['175928847299117063', 1n, 1, bad]) {
      expect(() => wide.compare(bad, other)).toThrow(fault('INVALID_ID'));
      expect(() => wide.compare(other, bad)).toThrow(fault('INVALID_ID'));
    }
  });
});

describe('rangeOf', () => {
  it('runs from the first ID of one tick to the last ID of the other', () => {
    expect(wide.rangeOf(1462015105796, new Date(1462015105797))).toEqual({
      min: String(41944705796n << 22n),
      max: String((41944705798n << 22n) - 1n),
    });
  });

  it.each(presets)('holds exactly the IDs of its ticks on %s', async (layout) => {
    const tickMs = PRESETS[layout].timeUnitMs ?? 1;
    const { ids, time } = await serviceAt(T, { layout, workerId: 31 });
    const issued = [0, 1, 2, 3].map((ticks) => {
      time.now = T + ticks * tickMs;
      return BigInt(ids.nextId());
    });
    const { min, max } = ids.rangeOf(T + tickMs, T + 2 * tickMs);
    expect(issued.filter((id) => id >= BigInt(min) && id <= BigInt(max))).toEqual(
      issued.slice(1, 3),
    );
    expect(ids.rangeOf(T, T).max).toBe(String(BigInt(min) - 1n));
    expect(ids.rangeOf(time.now, time.now).min).toBe(String(BigInt(max) + 1n));
  });

  it.each([
    ['classic', 63n],
    ['discord', 63n],
    ['instagram', 63n],
    ['safe53', 53n],
  ])('stays within %s and a signed BIGINT', (layout, bits) => {
    expect(createCodec({ layout }).rangeOf(-1, 8.64e15)).toEqual({
      min: '0',
      max: String(2n ** bits - 1n),
    });
  });

  it('is empty before the epoch and after the last date', () => {
    expect(classic.rangeOf(0, PRESETS.classic.epoch - 1)).toEqual({ min: '1', max: '0' });
    expect(wide.rangeOf(new Date('2090-01-01'), 8.64e15)).toEqual({ min: '1', max: '0' });
  });

  it.each([
    [T + 1, T],
    [new Date('never'), T],
    [T, '2025-01-02'],
    [T, undefined],
  ])('refuses %p to %p', (from, to) => {
    expect(() => classic.rangeOf(from, to)).toThrow(fault('INVALID_ARGUMENT'));
  });
});

describe('shardOf', () => {
  // From a Python port of the description in docs/helpers.md.
  it.each([
    ['0', 0, 0, 0, 0],
    ['1', 0, 3, 570, 16791847],
    ['175928847299117063', 0, 14, 224, 251036643],
    ['1541815603606036480', 0, 6, 78, 1257695342],
    ['9223372036854775807', 1, 3, 411, 1307674311],
    ['18446744073709551615', 0, 12, 566, 600835223],
  ])('pins %s', (id, ...shards) => {
    expect([2, 16, 1000, 2 ** 31 - 1].map((count) => wide.shardOf(id, count))).toEqual(shards);
  });

  it('agrees with the same arithmetic in bigints', () => {
    const model = (key, shards) => {
      for (const factor of [0xff51afd7ed558ccdn, 0xc4ceb9fe1a85ec53n, 1n]) {
        key = BigInt.asUintN(64, (key ^ (key >> 33n)) * factor);
      }
      for (let shard = 0; ;) {
        key = BigInt.asUintN(64, key * 2862933555777941757n + 1n);
        const next = Math.floor((shard + 1) * (2 ** 31 / Number((key >> 33n) + 1n)));
        if (next >= shards) return shard;
        shard = next;
      }
    };
    fc.assert(
      fc.property(anyId, fc.integer({ min: 1, max: 2 ** 31 - 1 }), (id, shards) => {
        expect(wide.shardOf(id, shards)).toBe(model(id, shards));
      }),
      seeded,
    );
  });

  /** One ID a second from one worker: every bit below the timestamp is constant. */
  const quietIds = (codec) =>
    Array.from({ length: 8000 }, (_, at) => codec.compose({ timestamp: T + at * 1000 }));

  it.each(presets.filter((name) => name !== 'sharded'))(
    'is even on %s where the low bits are constant',
    (layout) => {
      const codec = createCodec({ layout });
      const ids = quietIds(codec);
      for (const shards of [2, 7, 8, 64]) {
        const counts = new Array(shards).fill(0);
        for (const id of ids) counts[codec.shardOf(id, shards)]++;
        const mean = ids.length / shards;
        const worst = Math.max(...counts.map((count) => Math.abs(count - mean)));
        expect(worst).toBeLessThan(4.5 * Math.sqrt(mean));
      }
    },
  );

  it.each([1, 4, 15])('moves only the new shard’s share when %i shards grow by one', (shards) => {
    const ids = quietIds(classic);
    const moved = ids.filter(
      (id) => classic.shardOf(id, shards) !== classic.shardOf(id, shards + 1),
    );
    expect([...new Set(moved.map((id) => classic.shardOf(id, shards + 1)))]).toEqual([shards]);
    expect(Math.abs((moved.length / ids.length) * (shards + 1) - 1)).toBeLessThan(0.15);
  });

  it.each([0, -1, 1.5, '8', 2 ** 31, undefined])('refuses %p shards', (shards) => {
    expect(() => classic.shardOf('1', shards)).toThrow(fault('INVALID_ARGUMENT'));
  });
});

describe('encode and decode', () => {
  const FORMATS = ['base62', 'base32', 'hex'];

  // From Python's integers. The last base32 value is also in the tests of hypersistence-tsid.
  it.each([
    ['0', '00000000000', '0000000000000', '0000000000000000'],
    ['175928847299117063', '0Czks0tP37X', '04W86BB0G4007', '0271065ac1020007'],
    ['1541815603606036480', '1ptWyK4WgZU', '1ASD13XH1F800', '1565a11f6217a000'],
    ['9223372036854775807', 'AzL8n0Y58m7', '7ZZZZZZZZZZZZ', '7fffffffffffffff'],
    ['18446744073709551615', 'LygHa16AHYF', 'FZZZZZZZZZZZZ', 'ffffffffffffffff'],
  ])('pins %s', (id, ...texts) => {
    expect(FORMATS.map((format) => wide.encode(id, format))).toEqual(texts);
    expect(FORMATS.map((format, at) => wide.decode(texts[at], format))).toEqual([id, id, id]);
  });

  it.each(FORMATS)('%s round-trips, and its text order is ID order', (format) => {
    fc.assert(
      fc.property(anyId, anyId, (a, b) => {
        expect(wide.decode(wide.encode(a, format), format)).toBe(String(a));
        expect(sign(wide.encode(a, format), wide.encode(b, format))).toBe(sign(a, b));
      }),
      { ...seeded, examples: [[999999999999999999n, 1000000000000000000n]] },
    );
  });

  it.each([
    ['1asd13xh1f800', 'base32'],
    ['IASDL3XHiF8Oo', 'base32'],
    ['lASD13XH1F800', 'base32'],
    ['1565A11F6217A000', 'hex'],
  ])('reads %s as %s', (text, format) => {
    expect(classic.decode(text, format)).toBe('1541815603606036480');
  });

  it.each([
    ['LygHa16AHYG', 'base62'],
    ['zzzzzzzzzzz', 'base62'],
    ['G000000000000', 'base32'],
    ['000000000000U', 'base32'],
    ['00000-0000000', 'base32'],
    ['0x00000000000001', 'hex'],
    ['000000000000000İ', 'hex'],
    ['0000000001', 'base62'],
    ['00000000001\n', 'base62'],
    [10000000000, 'base62'],
    [undefined, 'hex'],
  ])('refuses %p as %s', (text, format) => {
    expect(() => wide.decode(text, format)).toThrow(fault('INVALID_ID'));
  });

  it('refuses what the layout cannot hold, and an unknown format', () => {
    expect(() => classic.decode('8000000000000000', 'hex')).toThrow(fault('INVALID_ID'));
    expect(() => classic.encode(2n ** 63n, 'hex')).toThrow(fault('INVALID_ID'));
    expect(() => classic.encode('1', 'base64')).toThrow(fault('INVALID_ARGUMENT'));
  });
});
