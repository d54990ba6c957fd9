import type { Claim } from '../generator/claim.js';
import type { ClockPolicyName } from '../generator/clock-policy.js';
import type { GeneratorSettings } from '../generator/generator.js';
import type { LayoutName, LayoutOptions } from '../format/presets.js';

/** Where boot and lease messages go. Nest's `Logger` and `console` both fit. */
export interface Log {
  log(message: string): void;
  warn(message: string): void;
}

/** A worker ID on loan from a shared store. `redisLease` and its like make one. */
export interface WorkerLease {
  /** The kind of store, for messages. */
  readonly store: string;
  /** @internal */
  claim(settings: GeneratorSettings, log: Log): Promise<Claim>;
}

/** Any text, while editors still suggest the literals beside it. */
type Text = string & Record<never, never>;

/** What IDs look like. Every service that shares IDs needs the same values. */
export interface SnowflakeCodecOptions {
  /**
   * The moment that timestamps count from: a `Date`, Unix milliseconds, an ISO date (UTC) or an
   * ISO time with a zone. Never change it once IDs are stored.
   * @default SNOWFLAKE_EPOCH, else the layout's
   */
  epoch?: Date | number | string;
  /**
   * A preset's name, or the bit widths of a custom layout.
   * @default SNOWFLAKE_LAYOUT, else 'classic'
   */
  layout?: LayoutName | LayoutOptions | Text;
  /**
   * The secret keys of `toPublicId` and `fromPublicId`: 32 random bytes each, in hex or base64.
   * The first makes tokens and all read them, so rotate by putting a new key first.
   * @default none: both methods throw
   * @example
   * publicId: { keys: [config.getOrThrow('PUBLIC_ID_KEY')] } // from `openssl rand -hex 32`
   */
  publicId?: { keys: readonly string[] };
}

/** A generator's options. An option beats `ConfigService`, which beats `process.env`. */
export interface SnowflakeOptions extends SnowflakeCodecOptions {
  /**
   * What sets this process apart from all others that issue IDs: a number, a range of which it
   * claims one (`{ from, to }` or `'8-15'`), `'hostname'`, `'ip'`, a lease, or a function that
   * returns a number.
   * @default SNOWFLAKE_WORKER_ID, else a lease from `leaseUrl`, else the hostname hash
   */
  workerId?:
    | number
    | { from: number; to: number }
    | 'hostname'
    | 'ip'
    | Text
    | WorkerLease
    | (() => number | Promise<number>);
  /**
   * A Redis, PostgreSQL, MySQL or MongoDB URL to lease the worker ID from. The library opens a
   * connection of its own, through the driver that the app has installed, and closes it. A fixed
   * or ranged `workerId` then limits which worker IDs it may lease.
   * @default SNOWFLAKE_LEASE_URL
   */
  leaseUrl?: string;
  /**
   * For layouts that have the field.
   * @default SNOWFLAKE_DATACENTER_ID, else 0
   */
  datacenterId?: number | string;
  /**
   * The ID space in which worker IDs must differ. Letter case is ignored.
   * @default SNOWFLAKE_NAMESPACE, else 'default'
   */
  namespace?: string;
  /**
   * What a call does when the clock has gone back.
   * @default 'borrow-future'
   */
  onClockBackwards?: ClockPolicyName;
  /**
   * What a call does when the tick's sequence is used up.
   * @default 'wait', or 'borrow-future' where a tick is over 10 ms
   */
  onSequenceExhausted?: ClockPolicyName;
  /**
   * The longest that one call waits before it throws.
   * @default 1000
   */
  maxWaitMs?: number;
  /**
   * The furthest that a timestamp may run ahead of the clock.
   * @default 10000
   */
  maxDriftMs?: number;
  /**
   * Where a tick's sequence starts. A random start spreads `id % n` at low traffic.
   * @default 'random'
   */
  sequenceStart?: 'random' | 'zero';
  /**
   * Gives Unix milliseconds. For tests: a generator with its own clock saves no timestamp on the host.
   * @default the system clock, read at each call
   */
  clock?: () => number;
}
