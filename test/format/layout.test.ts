import { readFileSync } from 'node:fs';
import { describe, expect, it } from '@jest/globals';
import { Snowflake } from '@sapphire/snowflake';
import fc from 'fast-check';
import { createCodec } from '../../lib/core.js';
import { fault } from '../support/boot.js';
import { anyLayout, modelId } from '../generator/model.js';

const published = JSON.parse(readFileSync('test/format/published-ids.json', 'utf8'));

describe('published IDs', () => {
  it.each(published)('$layout: $source', ({ layout, epoch, id, source, ...parts }) => {
    const codec = createCodec({ layout, epoch });
    expect({ source, ...codec.parse(id) }).toMatchObject({ source, ...parts });
    expect(codec.compose(codec.parse(id))).toBe(id);
  });
});

describe('presets', () => {
  // Users have stored IDs under these, so they never change. Worked out with Python's integers.
  it.each([
    ['classic', 0, '1874244142494732489'],
    ['twitter', 3, '1874244142495125705'],
    ['discord', 3, '1323802873037279433'],
    ['instagram', 0, '3535543076107867337'],
    ['sonyflake', 0, '547205677069172757'],
    ['shardingsphere', 0, '1081003003084886217'],
    ['safe53', 0, '1654662994336053'],
    ['seconds58', 0, '10593322088595657'],
  ])('%s keeps its epoch and fields', (layout, datacenterId, id) => {
    const parts = { timestamp: 1735689600000, datacenterId, workerId: 21, sequence: 201 };
    expect(createCodec({ layout }).compose(parts)).toBe(id);
    expect(createCodec({ layout }).parse(id)).toEqual(parts);
  });

  it("gives a custom layout classic's epoch", () => {
    const layout = { timestampBits: 42, workerBits: 8, sequenceBits: 8 };
    expect(createCodec({ layout }).parse(0).timestamp).toBe(1288834974657);
  });
});

describe('parse and compose', () => {
  it('agree with bigint arithmetic on any layout', () => {
    const field = (bits) => {
      const max = 2 ** bits - 1;
      return fc.oneof(fc.constant(0), fc.constant(max), fc.integer({ min: 0, max }));
    };
    const cases = anyLayout.chain((layout) =>
      fc.record({
        layout: fc.constant(layout),
        tick: field(layout.timestampBits),
        datacenterId: field(layout.datacenterBits),
        workerId: field(layout.workerBits),
        sequence: field(layout.sequenceBits),
        ...(layout.shardBits > 0 && { shard: field(layout.shardBits) }),
      }),
    );
    fc.assert(
      fc.property(cases, ({ layout, tick, ...fields }) => {
        const codec = createCodec({ layout, epoch: 5 });
        const parts = { timestamp: 5 + tick * layout.timeUnitMs, ...fields };
        const id = modelId(layout, { tick, ...fields });
        expect(codec.compose(parts)).toBe(String(id));
        expect(codec.parse(String(id))).toEqual(parts);
        expect(codec.parse(id)).toEqual(parts);
      }),
      { seed: 1, numRuns: 2000 },
    );
  });

  it('have an isValid that needs no this', () => {
    expect(['7', 'x', 2n ** 63n].filter(createCodec().isValid)).toEqual(['7']);
  });

  it('keep every digit around each power of ten and of two', () => {
    const codec = createCodec({ layout: 'discord' });
    const edges = Array.from({ length: 65 }, (_, n) => [2n ** BigInt(n), 10n ** BigInt(n % 20)]);
    const blocks = Array.from({ length: 200 }, (_, n) => BigInt(9e8 * n + n) * 10n ** 8n);
    const ids = [...edges.flat(), ...blocks]
      .flatMap((edge) => [edge - 1n, edge, edge + 1n])
      .filter((id) => id >= 0n && id < 2n ** 64n)
      .map(String);
    expect(ids.map((id) => codec.compose(codec.parse(id)))).toEqual(ids);
  });

  it.each([
    ...['', ' 1', '1 ', '-1', '+1', '1.0', '1e3', '0x10', '007', 'abc', '１２', '1'.repeat(1e6)],
    ...['9223372036854775808', '18446744073709551617', '99999999999999999999'],
    ...[-1, 1.5, NaN, 2 ** 53, -1n, 2n ** 63n, 2n ** 64n + 1n, null, undefined, {}, true],
  ])('refuse bad ID %#', (id) => {
    expect(createCodec().isValid(id)).toBe(false);
    expect(() => createCodec().parse(id)).toThrow(fault('INVALID_ID'));
  });

  it.each([
    [{ timestamp: 0 }, /timestamp.*2010-11-04/],
    [{ timestamp: new Date(NaN) }, /timestamp/],
    [{ timestamp: 4e12 }, /timestamp.*2080/],
    [{ timestamp: 1.7e12, workerId: 1024 }, /workerId: 1024.*1023/],
    [{ timestamp: 1.7e12, datacenterId: 1 }, /datacenterId: 1/],
    [{ timestamp: 1.7e12, workerID: 5 }, /'workerID'/],
    [{ timestamp: 1.7e12, sequence: -1 }, /sequence: -1/],
  ])('never mask %j', (parts, message) => {
    expect(() => createCodec().compose(parts)).toThrow(message);
  });
});

it("takes over @sapphire/snowflake's IDs as the docs say", () => {
  const epoch = Date.UTC(2020, 0, 1);
  const parts = { timestamp: Date.UTC(2024, 5, 1), workerId: 3n, processId: 9n, increment: 77n };
  const id = new Snowflake(epoch).generate(parts);
  expect(createCodec({ layout: 'discord', epoch }).parse(id)).toEqual({
    timestamp: parts.timestamp,
    datacenterId: 3,
    workerId: 9,
    sequence: 77,
  });
});
