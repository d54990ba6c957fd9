import { types } from 'node:util';
import { backfill, type SnowflakeBackfill } from '../format/backfill.js';
import type { SnowflakeBackfillOptions } from '../format/backfill.js';
import { hide, LAYOUT } from '../format/codec.js';
import { integerArgument, invalidArgument, SnowflakeError } from '../format/error.js';
import type { SnowflakeShardOptions } from '../format/shard.js';
import { add, toBigInt, WORD } from '../format/uint64.js';
import type { Claim, WorkerSource } from './claim.js';
import type { ClockRules } from './clock-policy.js';
import { type CodecSettings, SnowflakeCodec } from './codec.js';
import { Issuer } from './issuer.js';
import { type SnowflakeStatus, statusOf } from './status.js';

/** The most IDs that one `nextIds` or `fill` call gives. */
const MAX_BATCH = 1_000_000;

/** The same symbol in the ESM and CommonJS copies of the library. */
const ISSUER = Symbol.for('nestjs-snowflake-id/issuer');

export interface GeneratorSettings extends CodecSettings, ClockRules {
  readonly clock: () => number;
  readonly sequenceStart: 'random' | 'zero';
  readonly datacenterId: number;
  readonly namespace: string;
  readonly worker: { readonly source: WorkerSource };
}

/** Issues IDs. Every method draws on one sequence, so IDs rise strictly in any mix of calls. */
export class SnowflakeGenerator extends SnowflakeCodec {
  /** @internal */
  declare readonly [ISSUER]: Issuer;

  /** @internal */
  constructor(settings: GeneratorSettings, claim: Claim) {
    super(settings);
    hide(this, ISSUER, new Issuer(settings, claim));
  }

  /** The worker ID in use now. Under a lease it can change after an outage. */
  get workerId(): number {
    return this[ISSUER].claim.workerId();
  }

  /**
   * A new ID as a decimal string, which is safe in JSON, GraphQL, queues and drivers.
   * @example
   * ids.nextId(); // '2139414526371041391'
   * ids.nextId({ shardKey: userId }); // on the user's shard, with the layout 'sharded'
   */
  nextId(options?: SnowflakeShardOptions): string {
    const issuer = this[ISSUER];
    return issuer.formatter.format(issuer.next(options));
  }

  /** A new ID as a bigint. */
  nextBigInt(options?: SnowflakeShardOptions): bigint {
    return toBigInt(this[ISSUER].next(options));
  }

  /** A new ID as a number. Throws on a layout wider than 53 bits, where it would be rounded. */
  nextNumber(options?: SnowflakeShardOptions): number {
    if (this[LAYOUT].bits > 53) throw tooWideForNumber(this[LAYOUT]);
    const { high, low } = this[ISSUER].next(options);
    return high * WORD + low;
  }

  /** Like {@link nextId}, but any wait leaves the event loop free. It also waits for a lease. */
  async nextIdAsync(options?: SnowflakeShardOptions): Promise<string> {
    return this[ISSUER].nextOrPromise(options);
  }

  /** `count` new IDs, up to 1,000,000. If it throws, none was used. */
  nextIds(count: number, options?: SnowflakeShardOptions): string[] {
    const ids = new Array<string>(integerArgument('count', count, 0, MAX_BATCH));
    const issuer = this[ISSUER];
    const { sequenceStep } = this[LAYOUT];
    let at = 0;
    for (const run of issuer.nextRuns(count, options)) {
      for (const end = at + run.count; at < end; add(run, sequenceStep)) {
        ids[at++] = issuer.formatter.format(run);
      }
    }
    return ids;
  }

  /** Fills an array of up to 1,000,000 with new IDs and returns it. If it throws, it wrote none. */
  fill<Ids extends BigUint64Array | BigInt64Array>(
    array: Ids,
    options?: SnowflakeShardOptions,
  ): Ids {
    if (!types.isBigUint64Array(array) && !types.isBigInt64Array(array)) {
      throw invalidArgument('array', array, 'Pass a BigUint64Array or a BigInt64Array.');
    }
    const count = integerArgument('array length', array.length, 0, MAX_BATCH);
    const step = BigInt(this[LAYOUT].sequenceStep);
    let at = 0;
    for (const run of this[ISSUER].nextRuns(count, options)) {
      const end = at + run.count;
      array[at] = toBigInt(run);
      // From the array and back into it, so that V8 needs no bigint in between.
      while (++at < end) array[at] = array[at - 1] + step;
    }
    return array;
  }

  override backfill(options: SnowflakeBackfillOptions): SnowflakeBackfill {
    const { settings, startedMs } = this[ISSUER];
    const { layout, clock, datacenterId } = settings;
    return backfill(layout, options, { clock, datacenterId, workerId: this.workerId, startedMs });
  }

  /**
   * Resolves once IDs can carry the true time, or after a short try. Await it where a frozen
   * process wakes up outside a request, so that its lease is renewed first. It never rejects.
   */
  async ready(): Promise<void> {
    await this[ISSUER].pendingRenewal();
  }

  /** The worker ID and its source, drift, counters and lease state. It uses up no ID. */
  status(): SnowflakeStatus {
    return statusOf(this[ISSUER]);
  }

  /** Gives up the worker ID. Later calls for an ID throw. A Nest app needs no such call. */
  close(): Promise<void> {
    return this[ISSUER].close();
  }
}

/** A generator's inner part. A test's fake has none. */
export function issuerOf(generator: Partial<SnowflakeGenerator>): Issuer | undefined {
  // A mocking library may answer every property with a function.
  return typeof generator[ISSUER] === 'object' ? generator[ISSUER] : undefined;
}

/** A new ID from `nextId`, so that a test's spy or fake applies, or a promise if that would wait. */
export function issueId(
  generator: Partial<SnowflakeGenerator>,
  ...options: [SnowflakeShardOptions?]
): string | Promise<string> {
  return !generator.nextId || issuerOf(generator)?.mustWait()
    ? generator.nextIdAsync!(...options)
    : generator.nextId(...options);
}

export function tooWideForNumber(layout: { name: string; bits: number }): SnowflakeError {
  return new SnowflakeError(
    'INVALID_ARGUMENT',
    `Layout ${layout.name} has ${layout.bits} bits, and a number holds 53, so its IDs would be ` +
      "rounded. Use a string or a bigint, or the layout 'safe53'.",
  );
}
