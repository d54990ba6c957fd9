import { WORD, type Uint64 } from './uint64.js';

const ZERO = 48;

export const utf8 = (text: string): Uint8Array<ArrayBuffer> => new TextEncoder().encode(text);

/** The four ASCII digits of each number below 10,000, packed so that one store writes them all. */
const QUADS = ((): Uint32Array => {
  const pairs = Array.from({ length: 100 }, (_, n) => String(n).padStart(2, '0'));
  // Built by joins, since a loop of 10,000 would slow every boot.
  const text = pairs.map((first) => first + pairs.join(first)).join('');
  return new Uint32Array(utf8(text).buffer);
})();

/** The 20 digits of the last value written, seen four at a time and one at a time. */
const quads = new Uint32Array(5);
const d = new Uint8Array(quads.buffer);

/** The value whose last eight digits are zero and whose first twelve are in `quads`. */
const head: Uint64 = { high: NaN, low: NaN };

/** Writes the first twelve digits. Neighbouring IDs share them, so this seldom runs. */
function writeHead({ high, low }: Uint64): void {
  // The quotient of doubles can be one off. The remainder, taken modulo 2^32, is exact and shows it.
  let top = Math.floor((high * WORD + low) / 1e8);
  let rest = (low - Math.imul(top, 1e8)) | 0;
  const slip = rest < 0 ? -1 : rest >= 1e8 ? 1 : 0;
  top += slip;
  rest -= slip * 1e8;

  const first = (top / 1e8) | 0;
  const middle = (top - first * 1e8) | 0;
  quads[0] = QUADS[first];
  quads[1] = QUADS[(middle / 10_000) | 0];
  quads[2] = QUADS[middle % 10_000];
  head.high = high;
  head.low = low - rest;
}

/** Writes the first twelve digits if they have changed, and gives the value of the last eight. */
function tailOf(value: Uint64): number {
  const offset = value.low - head.low;
  if (value.high !== head.high || offset < 0 || offset >= 1e8) writeHead(value);
  return (value.low - head.low) | 0;
}

function writeTail(tail: number, into: Uint32Array, at: number): void {
  const upper = (tail / 10_000) | 0;
  into[at + 3] = QUADS[upper];
  into[at + 4] = QUADS[tail - upper * 10_000];
}

export function toDecimal(value: Uint64): string {
  writeTail(tailOf(value), quads, 0);
  // One call makes a flat string. Joining parts makes a rope, which its first reader pays to flatten.
  // prettier-ignore
  const text = String.fromCharCode(
    d[1], d[2], d[3], d[4], d[5], d[6], d[7], d[8], d[9], d[10],
    d[11], d[12], d[13], d[14], d[15], d[16], d[17], d[18], d[19],
  );
  if (d[0] !== ZERO) return `1${text}`;
  let zeros = 0;
  while (zeros < 18 && d[zeros + 1] === ZERO) zeros++;
  return zeros === 0 ? text : text.slice(zeros);
}

/**
 * Writes the values after `last`, `step` apart, at 20 digits each, as far as they fit and share the
 * first twelve digits of `last`. Gives the number of digits written.
 */
export function writeFollowing(last: Uint64, step: number, into: Uint32Array): number {
  let tail = tailOf(last);
  let at = 0;
  for (; (tail += step) < 1e8 && at < into.length; at += 5) {
    into[at] = quads[0];
    into[at + 1] = quads[1];
    into[at + 2] = quads[2];
    writeTail(tail | 0, into, at);
  }
  return at * 4;
}

/** Reads plain digits with no leading zero. `high` is over 32 bits if the value is over 64. */
export function setDecimal(value: Uint64, text: string): boolean {
  const { length } = text;
  if (length === 0 || length > 20) return false;
  const top = digitsAt(text, 0, length - 18);
  const middle = digitsAt(text, length - 18, length - 9);
  const bottom = digitsAt(text, length - 9, length);
  // The low word is exact modulo 2^32. The rounded total is then close enough to give the high one.
  value.low = (Math.imul(Math.imul(top, 1e9) + middle, 1e9) + bottom) >>> 0;
  value.high = Math.floor((top * 1e18 + middle * 1e9 + bottom - value.low) / WORD + 0.5);
  return (top | middle | bottom) >= 0 && (length === 1 || text.charCodeAt(0) !== ZERO);
}

/** Up to nine digits as a small integer, which is faster than a double. -1 if one is no digit. */
function digitsAt(text: string, from: number, to: number): number {
  let number = 0;
  for (let at = Math.max(from, 0); at < to; at++) {
    const digit = text.charCodeAt(at) - ZERO;
    if (digit >>> 0 > 9) return -1;
    number = (number * 10 + digit) | 0;
  }
  return number;
}
