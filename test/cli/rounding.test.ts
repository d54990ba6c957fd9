import { expect, it } from '@jest/globals';
import { RoundingCheck } from '../../lib/cli/rounding.js';
import { createCodec } from '../../lib/core.js';

function check(ids) {
  const rounding = new RoundingCheck();
  const shown = ids.flatMap((id) => rounding.add(id));
  const { ids: rest, warning } = rounding.judge();
  return { ids: [...shown, ...rest], warning };
}

function idsOf(layout, length) {
  const codec = createCodec({ layout });
  return Array.from({ length }, (_, at) =>
    codec.compose({ timestamp: 1735689600123 + at * 1237, workerId: 21, sequence: at % 200 }),
  );
}

const inExcel = (id) => id.slice(0, 15).padEnd(id.length, '0');
const inJavaScript = (id) => String(Number(id));

it.each([
  ['classic', 2, inExcel],
  ['classic', 5000, inExcel],
  ['sonyflake', 2, inExcel],
  ['safe53', 6, inExcel],
  ['classic', 3, inJavaScript],
])('refuses %s IDs in a list of %d, rounded by %p', (layout, length, round) => {
  const ids = idsOf(layout, length);
  expect(check(ids)).toEqual({ ids });
  expect(() => check(['7', ...ids.map(round)])).toThrow('The IDs are rounded');
});

it('does not wait for the end of a long list', () => {
  const rounding = new RoundingCheck();
  expect(() => idsOf('classic', 1000).forEach((id) => rounding.add(inExcel(id)))).toThrow(
    'rounded',
  );
});

it('keeps real IDs that end in zeros, in their order', () => {
  const ids = ['1541815603606030000', '7', '1541815603606040000', '1541815603606036481'];
  expect(check(ids)).toEqual({ ids });
});

it('only warns of one ID, however often a log repeats it', () => {
  const ids = Array(2500).fill('1541815603606030000');
  expect(check(ids)).toEqual({ ids, warning: expect.stringContaining('may be rounded') });
});
