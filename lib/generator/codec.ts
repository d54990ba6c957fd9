import { backfill, type SnowflakeBackfill } from '../format/backfill.js';
import type { SnowflakeBackfillOptions } from '../format/backfill.js';
import { hide, IdCodec, LAYOUT } from '../format/codec.js';
import { compose, type PartsInput } from '../format/compose.js';
import { toDecimal } from '../format/decimal.js';
import { integerArgument, SnowflakeError } from '../format/error.js';
import { readId, type SnowflakeIdInput } from '../format/id.js';
import { instantArgument } from '../format/instant.js';
import { jumpHash } from '../format/jump-hash.js';
import type { Layout } from '../format/layout.js';
import { rangeOf, type SnowflakeRange } from '../format/range.js';
import { type ShardKey, shardOfKey } from '../format/shard.js';
import type { PublicIds } from './public-id.js';

export interface CodecSettings {
  readonly layout: Layout;
  readonly publicIds?: PublicIds;
}

const PUBLIC_IDS = Symbol('publicIds');

/** Everything that can be done with the IDs of one layout without holding a worker ID. */
export class SnowflakeCodec extends IdCodec {
  /** @internal */
  declare readonly [PUBLIC_IDS]: PublicIds | undefined;

  /** @internal */
  constructor(settings: CodecSettings) {
    super(settings.layout);
    hide(this, PUBLIC_IDS, settings.publicIds);
  }

  /**
   * The inverse of {@link parse}, for fixtures. Fields left out are 0. The same parts always give
   * the same ID, so for existing rows use {@link backfill}.
   */
  compose(parts: PartsInput): string {
    return compose(this[LAYOUT], parts);
  }

  /**
   * The lowest and highest ID that can be stamped from one time to another, both included.
   * The bounds fit a signed `BIGINT`. Where the layout has no such time, `min` is above `max`.
   * @example
   * const { min, max } = ids.rangeOf(new Date('2025-01-01'), Date.now());
   * await pool.query('SELECT * FROM orders WHERE id BETWEEN $1 AND $2', [min, max]);
   */
  rangeOf(from: Date | number, to: Date | number): SnowflakeRange {
    return rangeOf(this[LAYOUT], instantArgument('from', from), instantArgument('to', to));
  }

  /**
   * A shard number from 0 to `shards - 1`, the same in every release.
   *
   * On a layout with `shardBits`, it is the shard field modulo `shards`, so a shard key and all IDs
   * made with it give the same number. On other layouts it is a consistent hash of the ID.
   * @example
   * pools[ids.shardOf(order.id, pools.length)];
   */
  shardOf(idOrKey: ShardKey, shards: number): number {
    const layout = this[LAYOUT];
    const hasField = layout.shardBits > 0;
    integerArgument('shards', shards, 1, hasField ? layout.shards : 2 ** 31 - 1);
    return hasField
      ? shardOfKey(layout, idOrKey) % shards
      : jumpHash(readId(idOrKey, layout.bits), shards);
  }

  /**
   * Gives a function that makes distinct IDs for existing rows, each with the row's own time. Use
   * one function for a whole table. The same rows in the same order get the same IDs again.
   * @example
   * const idAt = ids.backfill({ workerId: 1023 });
   * for (const row of rows) row.newId = idAt(row.createdAt);
   */
  backfill(options: SnowflakeBackfillOptions): SnowflakeBackfill {
    return backfill(this[LAYOUT], options);
  }

  /**
   * A URL-safe token that shows neither the ID's time nor its neighbours, and cannot be forged.
   * It needs the `publicId` option. Holding a token is not authorisation.
   * @param prefix The kind of thing, such as `ord`. A token is valid under its own prefix only.
   * @example
   * ids.toPublicId(order.id, 'ord'); // 'ord_' and 22 letters and digits
   */
  toPublicId(id: SnowflakeIdInput, prefix?: string): string {
    return (this[PUBLIC_IDS] ?? noKeys()).write(readId(id, this[LAYOUT].bits), prefix);
  }

  /**
   * The ID in a token, as a decimal string. Throws `INVALID_PUBLIC_ID` unless one of the keys made
   * the token with this prefix.
   * @example
   * ids.fromPublicId(token, 'ord'); // '1541815603606036480'
   */
  fromPublicId(text: string, prefix?: string): string {
    return toDecimal((this[PUBLIC_IDS] ?? noKeys()).read(text, prefix, this[LAYOUT].bits));
  }
}

function noKeys(): never {
  throw new SnowflakeError(
    'INVALID_OPTION',
    'Public IDs need a key. Make one with `openssl rand -hex 32`, keep it secret, and set the ' +
      'option publicId: { keys: [key] }.',
  );
}
