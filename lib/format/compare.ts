import { readId } from './id.js';

/** -1, 0 or 1, by value. Any 64-bit ID will do, since the order does not depend on the layout. */
export function compareIds(a: unknown, b: unknown): number {
  const { high, low } = readId(a, 64);
  const other = readId(b, 64);
  return Math.sign(high - other.high || low - other.low);
}
