import { add, WORD, type Uint64 } from './uint64.js';

const MIX_1: Uint64 = { high: 0xff51afd7, low: 0xed558ccd };
const MIX_2: Uint64 = { high: 0xc4ceb9fe, low: 0x1a85ec53 };
/** 2862933555777941757, the multiplier of the jump hash's random numbers. */
const JUMP: Uint64 = { high: 0x27bb2ee6, low: 0x87b0b0fd };

/**
 * Lamping and Veach's jump consistent hash, over MurmurHash3's 64-bit finaliser.
 * Users store rows by the result, so it must never change.
 */
export function jumpHash({ high, low }: Uint64, shards: number): number {
  const key = { high, low };
  fold(key);
  multiply(key, MIX_1);
  fold(key);
  multiply(key, MIX_2);
  fold(key);

  let shard = 0;
  for (let next = 0; next < shards;) {
    shard = next;
    multiply(key, JUMP);
    add(key, 1);
    next = Math.floor((shard + 1) * (2 ** 31 / ((key.high >>> 1) + 1)));
  }
  return shard;
}

/** `key ^= key >> 33` */
function fold(key: Uint64): void {
  key.low = (key.low ^ (key.high >>> 1)) >>> 0;
}

/** Modulo 2^64. */
function multiply(key: Uint64, by: Uint64): void {
  const low = Math.imul(key.low, by.low) >>> 0;
  // The product of doubles is rounded, but by far less than one word.
  const carry = Math.floor((key.low * by.low - low) / WORD + 0.5);
  key.high = (carry + Math.imul(key.low, by.high) + Math.imul(key.high, by.low)) >>> 0;
  key.low = low;
}
