/** A 64-bit value as two unsigned 32-bit halves: exact like a bigint, and far cheaper. */
export interface Uint64 {
  high: number;
  low: number;
}

export const WORD = 2 ** 32;

const whole = BigUint64Array.of(1n);
const halves = new Uint32Array(whole.buffer);

/** Where each half of `whole` lies in `halves`, in this machine's byte order. */
const HIGH = halves[0];
const LOW = halves[1];

export function toBigInt(value: Uint64): bigint {
  halves[HIGH] = value.high;
  halves[LOW] = value.low;
  return whole[0];
}

export function setBigInt(value: Uint64, from: bigint): void {
  whole[0] = from;
  value.high = halves[HIGH];
  value.low = halves[LOW];
}

/** Adds a safe integer. */
export function add(value: Uint64, amount: number): void {
  const sum = value.low + amount;
  if (sum < WORD) {
    value.low = sum;
  } else {
    value.low = sum >>> 0;
    value.high += Math.floor(sum / WORD);
  }
}

/** Whether the value has at most `bits` bits. */
export function fits({ high, low }: Uint64, bits: number): boolean {
  return high < WORD && (high > 0 ? 64 - Math.clz32(high) : 32 - Math.clz32(low)) <= bits;
}
