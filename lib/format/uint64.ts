import { endianness } from 'node:os';

/** A 64-bit value as two unsigned 32-bit halves: exact like a bigint, and far cheaper. */
export interface Uint64 {
  high: number;
  low: number;
}

export const WORD = 2 ** 32;

/** Where each half of `whole` lies in `halves`. */
const LOW = endianness() === 'LE' ? 0 : 1;
const HIGH = 1 - LOW;

const whole = new BigUint64Array(1);
const halves = new Uint32Array(whole.buffer);

export function toBigInt(words: Uint64): bigint {
  halves[HIGH] = words.high;
  halves[LOW] = words.low;
  return whole[0];
}

export function setBigInt(words: Uint64, value: bigint): void {
  whole[0] = value;
  words.high = halves[HIGH];
  words.low = halves[LOW];
}

/** Adds a safe integer. */
export function add(words: Uint64, amount: number): void {
  const sum = words.low + amount;
  if (sum < WORD) {
    words.low = sum;
  } else {
    words.low = sum >>> 0;
    words.high += Math.floor(sum / WORD);
  }
}

/** Whether the value has at most `bits` bits. */
export function fits({ high, low }: Uint64, bits: number): boolean {
  return high < WORD && (high > 0 ? 64 - Math.clz32(high) : 32 - Math.clz32(low)) <= bits;
}
