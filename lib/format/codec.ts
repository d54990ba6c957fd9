import { compareIds } from './compare.js';
import { toDecimal } from './decimal.js';
import { decode, encode, type SnowflakeEncoding } from './encoding.js';
import { integerArgument, invalidArgument, SnowflakeError } from './error.js';
import { isId, readId, type SnowflakeIdInput } from './id.js';
import { instantArgument, iso } from './instant.js';
import type { Layout, SnowflakeParts } from './layout.js';
import type { PublicIds } from '../generator/public-id.js';
import { rangeOf, type SnowflakeRange } from './range.js';
import { MAX_SHARDS, shardOf } from './shard.js';

export interface CodecSettings {
  readonly layout: Layout;
  readonly publicIds?: PublicIds;
}

/** Everything that can be done with the IDs of one layout without holding a worker ID. */
export class SnowflakeCodec {
  /** @internal */
  readonly layout: Layout;
  private readonly publicIds: PublicIds | undefined;

  /** @internal */
  constructor(settings: CodecSettings) {
    this.layout = settings.layout;
    this.publicIds = settings.publicIds;
  }

  /**
   * Splits an ID into its fields.
   * @example
   * ids.parse('1541815603606036480');
   * // { timestamp: 1656432460105, datacenterId: 0, workerId: 378, sequence: 0 }
   */
  parse(id: SnowflakeIdInput): SnowflakeParts {
    return this.layout.unpack(readId(id, this.layout.bits));
  }

  /**
   * The inverse of {@link parse}, for backfills and fixtures. Fields left out are 0.
   * It reserves nothing: use a worker ID that no generator had at that time.
   */
  compose(
    parts: Partial<Omit<SnowflakeParts, 'timestamp'>> & { timestamp: Date | number },
  ): string {
    const { layout } = this;
    const { timestamp, datacenterId = 0, workerId = 0, sequence = 0 } = { ...parts };
    const tick = layout.tickAt(instantArgument('timestamp', timestamp));
    const ticks = 2 ** layout.timestampBits;
    if (tick < 0 || tick >= ticks) {
      const span = `${iso(layout.epoch)} to ${iso(layout.startOf(ticks) - 1)}`;
      throw invalidArgument('timestamp', timestamp, `Pass a time from ${span}.`);
    }
    const node = layout.nodeOf(
      integerArgument('datacenterId', datacenterId, 0, layout.datacenters - 1),
      integerArgument('workerId', workerId, 0, layout.workers - 1),
    );
    const id = { high: 0, low: 0 };
    layout.pack(id, tick, node, integerArgument('sequence', sequence, 0, layout.idsPerTick - 1));
    return toDecimal(id);
  }

  /** Whether a value is an ID that this layout can hold. It never throws. */
  isValid(value: unknown): boolean {
    return isId(value, this.layout.bits);
  }

  /**
   * Orders two IDs by value: -1, 0 or 1. It needs no `this`, so `sort` can take it as it is.
   * It throws on a rounded number or a wrong type, but is no full check of text: {@link isValid} is.
   * @example
   * ['1000000000000000000', '999999999999999999'].sort(ids.compare);
   */
  compare(this: void, a: SnowflakeIdInput, b: SnowflakeIdInput): number {
    return compareIds(a, b);
  }

  /**
   * The lowest and highest ID that can be stamped from one time to another, both included.
   * The bounds fit a signed `BIGINT`. Where the layout has no such time, `min` is above `max`.
   * @example
   * const { min, max } = ids.rangeOf(new Date('2025-01-01'), Date.now());
   * await pool.query('SELECT * FROM orders WHERE id BETWEEN $1 AND $2', [min, max]);
   */
  rangeOf(from: Date | number, to: Date | number): SnowflakeRange {
    return rangeOf(this.layout, instantArgument('from', from), instantArgument('to', to));
  }

  /**
   * A shard number from 0 to `shards - 1`, evenly spread on any layout. One more shard takes its
   * share from each of the others, and no other ID moves.
   * @example
   * pools[ids.shardOf(order.id, pools.length)];
   */
  shardOf(id: SnowflakeIdInput, shards: number): number {
    integerArgument('shards', shards, 1, MAX_SHARDS);
    return shardOf(readId(id, this.layout.bits), shards);
  }

  /**
   * A fixed-width form that sorts as the ID does: 11 characters of base62, 13 of Crockford's
   * base32, or 16 of hex. It hides nothing: {@link toPublicId} does.
   * @example
   * ids.encode('1541815603606036480', 'base62'); // '1ptWyK4WgZU'
   */
  encode(id: SnowflakeIdInput, format: SnowflakeEncoding): string {
    return encode(readId(id, this.layout.bits), format);
  }

  /**
   * The inverse of {@link encode}, as a decimal string. Base32 and hex are read in any case.
   * @example
   * ids.decode('1ptWyK4WgZU', 'base62'); // '1541815603606036480'
   */
  decode(text: string, format: SnowflakeEncoding): string {
    return toDecimal(decode(text, format, this.layout.bits));
  }

  /**
   * A URL-safe token that shows neither the ID's time nor its neighbours, and cannot be forged.
   * It needs the `publicId` option. Holding a token is not authorisation.
   * @param prefix The kind of thing, such as `ord`. A token is valid under its own prefix only.
   * @example
   * ids.toPublicId(order.id, 'ord'); // 'ord_' and 22 letters and digits
   */
  toPublicId(id: SnowflakeIdInput, prefix?: string): string {
    return (this.publicIds ?? noKeys()).write(readId(id, this.layout.bits), prefix);
  }

  /**
   * The ID in a token, as a decimal string. Throws `INVALID_PUBLIC_ID` unless one of the keys made
   * the token with this prefix.
   * @example
   * ids.fromPublicId(token, 'ord'); // '1541815603606036480'
   */
  fromPublicId(text: string, prefix?: string): string {
    return toDecimal((this.publicIds ?? noKeys()).read(text, prefix, this.layout.bits));
  }
}

function noKeys(): never {
  throw new SnowflakeError(
    'INVALID_OPTION',
    'Public IDs need a key. Make one with `openssl rand -hex 32`, keep it secret, and set the ' +
      'option publicId: { keys: [key] }.',
  );
}
