import { expect, it } from '@jest/globals';
import fc from 'fast-check';
import { DecimalFormatter } from '../../lib/generator/decimal-formatter.js';

/** Where a page could go wrong: a new digit, a carry into the first twelve, a carry between words. */
const edge = fc.oneof(
  fc.bigInt(1n, 18n).map((digits) => 10n ** digits),
  fc.bigInt(1n, 9n * 10n ** 10n).map((head) => head * 10n ** 8n),
  fc.bigInt(1n, 2n ** 31n - 1n).map((high) => high << 32n),
);

it('formats runs across every edge as BigInt does, whatever is skipped', () => {
  const skips = fc.array(fc.nat(199), { maxLength: 3 });
  const property = fc.property(
    edge,
    fc.nat(32),
    fc.nat(150),
    skips,
    (at, bits, before, skipped) => {
      const step = 2n ** BigInt(bits);
      const ids = Array.from({ length: 200 }, (_, n) => at + BigInt(n - before) * step).filter(
        (id, n) => id >= 0n && !skipped.includes(n),
      );
      const formatter = new DecimalFormatter(Number(step));
      const values = ids.map((id) => ({ high: Number(id >> 32n), low: Number(id & 0xffffffffn) }));
      expect(values.map((id) => formatter.format(id))).toEqual(ids.map(String));
    },
  );
  fc.assert(property, { seed: 6, numRuns: 1000 });
});

it('does not take an ID for the next of its run by the low word alone', () => {
  const formatter = new DecimalFormatter(1);
  for (let low = 0; low < 20; low++) formatter.format({ high: 7, low });
  expect(formatter.format({ high: 8, low: 20 })).toBe(String((8n << 32n) + 20n));
});
