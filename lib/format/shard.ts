import { invalidArgument, refuseOtherKeys } from './error.js';
import type { Layout } from './layout.js';

/** What places a row: a whole number such as its owner's ID, or other text such as a UUID. */
export type ShardKey = string | bigint | number;

/** The last argument of every call that issues IDs. */
export interface SnowflakeShardOptions {
  /**
   * Puts the new ID on the same shard as this key. It needs a layout with `shardBits`.
   * @default none: IDs are spread evenly over the shards
   */
  shardKey?: ShardKey;
}

const MAX_KEY_LENGTH = 1000;

/** Chooses the shard field of each new ID. */
export class ShardChooser {
  /** `turn` is any 32-bit number. The same one gives the same shards again. */
  constructor(
    private readonly layout: Layout,
    private turn: number,
  ) {}

  next(options: SnowflakeShardOptions | undefined): number {
    if (options === undefined) return this.layout.shardBits === 0 ? 0 : this.spread();
    if (options?.shardKey !== undefined) return shardOfKey(this.layout, options.shardKey);
    requireNoKey(options);
    return this.next(undefined);
  }

  /** Steps of the golden ratio spread evenly, also when only every nth ID goes to one table. */
  private spread(): number {
    this.turn = (this.turn + 0x9e3779b9) | 0;
    return this.turn >>> (32 - this.layout.shardBits);
  }
}

/** A key that is undefined or misspelt would scatter a family of rows without a word. */
function requireNoKey(options: unknown): void {
  if (typeof options !== 'object' || !options) {
    throw invalidArgument('options', options, 'Pass { shardKey }, or nothing.');
  }
  if ('shardKey' in options) throw invalidKey(undefined);
  refuseOtherKeys(options, 'shardKey');
}

/** The shard field for a key. Users store rows by the result, so it must never change. */
export function shardOfKey(layout: Layout, key: unknown): number {
  if (layout.shardBits > 0) return lowBitsOf(key) & (layout.shards - 1);
  throw invalidArgument(
    'shardKey',
    key,
    `Layout ${layout.name} has no shard field. Use the layout 'sharded'.`,
  );
}

function lowBitsOf(key: unknown): number {
  if (typeof key === 'number' && Number.isSafeInteger(key) && key >= 0) return key | 0;
  if (typeof key === 'bigint' && key >= 0) return Number(BigInt.asIntN(32, key));
  if (typeof key !== 'string' || !key || key.length > MAX_KEY_LENGTH) throw invalidKey(key);
  let low = 0;
  for (let at = 0; at < key.length; at++) {
    const digit = key.charCodeAt(at) - 48;
    if (digit >>> 0 > 9) return hashOf(key);
    low = (Math.imul(low, 10) + digit) | 0;
  }
  return low;
}

const CRC_TABLE = Int32Array.from({ length: 256 }, (_, crc) => {
  for (let bit = 0; bit < 8; bit++) crc = (crc >>> 1) ^ (-(crc & 1) & 0xedb88320);
  return crc;
});
const encoder = new TextEncoder();
const bytes = new Uint8Array(3 * MAX_KEY_LENGTH);

/** The CRC-32 of the text's UTF-8 bytes, with A to Z in lower case, as UUIDs come in both. */
function hashOf(key: string): number {
  if (key !== key.trim()) throw invalidKey(key);
  let crc = -1;
  for (let at = 0, { written } = encoder.encodeInto(key, bytes); at < written; at++) {
    const byte = bytes[at] >= 65 && bytes[at] <= 90 ? bytes[at] + 32 : bytes[at];
    crc = (crc >>> 8) ^ CRC_TABLE[(crc ^ byte) & 255];
  }
  return ~crc;
}

function invalidKey(key: unknown): Error {
  return invalidArgument(
    'shardKey',
    key,
    `Pass a safe integer or a bigint from 0 up, or text of 1 to ${MAX_KEY_LENGTH} characters ` +
      'with no space around it.',
  );
}
