import { describe, expect, it } from '@jest/globals';
import { IdFinder, minDigitsOf } from '../../lib/cli/find-ids.js';

const [A, B] = ['1541815603606036480', '175928847299117063'];

async function candidatesIn(chunks, bits = 63) {
  const found = [];
  for await (const batch of new IdFinder(minDigitsOf(bits)).find(chunks)) found.push(...batch);
  return found;
}
const idsIn = async (input, bits) => (await candidatesIn([input], bits)).map(({ text }) => text);

it.each([
  ['rows under a title', `Orders, 2 January 2027\n\nid,name,total\n${A},Ann,12.50\n${B},Bo,0\n`],
  ['rows with the ID last', `row,total,id\r1,300,${A}\r2,100,${B}`],
  ['quoted cells and semicolons', `\ufeffsep=;\r\n"id";"n"\r\n"${A}";"1,5"\r\n="${B}";2\r\n;\r\n`],
  ['a column named _id', `_id\n${A}\n${B}\n`],
  ['psql output', `  id  | qty\n------+----\n ${A} |   2\n  ${B} |  31\n(2 rows)\n`],
  ['a JSON array', `[${A},"${B}"]`],
  ['indented JSON', JSON.stringify({ sizes: [38, 40], ids: [A, B], p: 0.1 + 0.2 }, null, 2)],
  ['JSON logs', `{"time":1735689600000,"pid":4242,"id":"${A}"}\n{"url":"/orders/${B}?x=1"}`],
  ['coloured logs', `\x1b[32m[Nest] 71 - \x1b[39m01/02/2027 \x1b[1;33m${A}\x1b[39m id=${B}.`],
  ['a log with NULs', `\0\0\0${A} a\0b\n${B}`],
  ['escaped text', `?ids=%22${A}%22 "first\\n${B}"`],
  ['file names', `order-${A}.pdf\nimg_${B}_2.png`],
  ['literals in code', `[${A}n, ${B}L]`],
  ['literals on their own lines', `${A}n\n${B}L,`],
  ['Chinese text', `订单${A}已创建，用户：${B}`],
  ['text with invisible characters', `\u200e${A.slice(0, 9)}\u200b${A.slice(9)}\n\`${B}\``],
  ['text with hashes', `${A} 4bf9${A}ce929d0e0 123e4567-4e15-12d3-a456-426614174000 ${B}`],
])('finds the IDs in %s', async (_, input) => {
  expect(await idsIn(input)).toEqual([A, B]);
});

it('takes short numbers from a plain list', async () => {
  const input = `\ufeff"order_id"\r\n1\r\n\r\n  2\t\n"3",\n'4'\r="5"\n'6\n;;\n“7”\n\u00a08`;
  expect((await idsIn(input)).join(' ')).toBe('1 2 3 4 5 6 7 8');
});

it('takes shorter numbers on a narrow layout, but no Unix milliseconds on safe53', async () => {
  expect(await idsIn('at 1735689600000: 66134784000033', 53)).toEqual(['66134784000033']);
  expect(await idsIn('row 12: 123456789', 32)).toEqual(['123456789']);
});

it.each([
  '1.58549E+18',
  '1,58549E+18',
  '2E+18',
  '1.58549E18',
  '1 585 490 000 000 000 000',
  `${A}.0`,
])('keeps %s whole, so that it can be reported', async (text) =>
  expect(await idsIn(`Ann;${text};2`)).toEqual([text]),
);

describe('input in chunks', () => {
  it('gives the same IDs and lines wherever it is cut', async () => {
    const row = `${A},0.${A},x${B},1.58549E+18,${B},`;
    const input = `${A}\r\n\r${row.repeat(30)}\r\n${B}`;
    const whole = await candidatesIn([input]);
    expect(whole.map(({ line }) => line)).toEqual([1, ...Array(90).fill(3), 4]);
    for (let size = 1; size < 200; size++) {
      expect(await candidatesIn(input.match(new RegExp(`[^]{1,${size}}`, 'g')))).toEqual(whole);
    }
  });

  // Work that grew with the square of a line's length would take hours here.
  it.each(['1', ' ', '1,', '111,', '[1;', '-', 'a'])(
    'gets through a long run of %p',
    async (unit) => {
      expect(
        await idsIn(`${unit.repeat(1_000_000 / unit.length)}! ${A}\n`).then((all) => all.at(-1)),
      ).toBe(A);
    },
  );
});
