import { readId } from './id.js';

const ZERO = 48;
const ONE = 49;

/** -1, 0 or 1, by value. Any 64-bit ID will do, since the order does not depend on the layout. */
export function compareIds(a: unknown, b: unknown): number {
  if (typeof a === 'string' && typeof b === 'string') {
    const lastOfA = lastDigit(a);
    const lastOfB = lastDigit(b);
    if (lastOfA >>> 0 < 10 && lastOfB >>> 0 < 10) {
      // Without leading zeros, the longer is the larger.
      if (a.length !== b.length) return a.length < b.length ? -1 : 1;
      return a < b ? -1 : lastOfA === lastOfB && a === b ? 0 : 1;
    }
  }
  if (isWord64(a) && isWord64(b)) return a < b ? -1 : a > b ? 1 : 0;
  const { high, low } = readId(a, 64);
  const other = readId(b, 64);
  return Math.sign(high - other.high || low - other.low);
}

/**
 * From 0 to 9 only if the text looks like an ID. Reading every digit would take several times as
 * long as the comparison, so 16 to 19 characters are judged by their ends, which show padding,
 * quotes, a sign and a leading zero. Other text, such as `1.58549E+18`, gets the full check.
 */
function lastDigit(text: string): number {
  const { length } = text;
  const startsWell = (length - 16) >>> 0 < 4 && (text.charCodeAt(0) - ONE) >>> 0 < 9;
  return startsWell ? text.charCodeAt(length - 1) - ZERO : -1;
}

function isWord64(id: unknown): id is bigint {
  return typeof id === 'bigint' && BigInt.asUintN(64, id) === id;
}
