import { setDecimal } from './decimal.js';
import { show, SnowflakeError } from './error.js';
import { add, fits, setBigInt, type Uint64 } from './uint64.js';

/** An ID as a decimal string, a bigint or a safe integer. */
export type SnowflakeIdInput = string | bigint | number;

// Reused by every call, so that reading an ID allocates nothing.
const scratch: Uint64 = { high: 0, low: 0 };

function load(id: unknown): boolean {
  if (typeof id === 'string') return setDecimal(scratch, id);
  if (typeof id === 'bigint') {
    setBigInt(scratch, id);
    return BigInt.asUintN(64, id) === id;
  }
  if (typeof id !== 'number' || !Number.isSafeInteger(id) || id < 0) return false;
  scratch.high = scratch.low = 0;
  add(scratch, id);
  return true;
}

/** The one check of what an ID is: a whole number of at most `bits` bits, with every digit intact. */
export function isId(id: unknown, bits: number): id is SnowflakeIdInput {
  return load(id) && fits(scratch, bits);
}

/** An ID's value, which the next call of this or {@link isId} overwrites. */
export function readId(id: unknown, bits: number): Uint64 {
  if (isId(id, bits)) return scratch;
  throw new SnowflakeError('INVALID_ID', `Invalid Snowflake ID: ${show(id)}. ${idFault(id, bits)}`);
}

/** Why {@link isId} refused a value, and what to do. */
export function idFault(id: unknown, bits: number): string {
  if (typeof id === 'number' && id > Number.MAX_SAFE_INTEGER) {
    return 'A number this large has already been rounded. Pass the ID as a string.';
  }
  if (typeof id === 'string' && /^\d([.,]\d{1,20})?e\+?\d{1,2}$/i.test(id)) {
    return 'A spreadsheet has rounded it. Export the ID column as text.';
  }
  const max = (1n << BigInt(bits)) - 1n;
  return `Use a whole number from 0 to ${max}, in plain digits with no leading zero.`;
}
