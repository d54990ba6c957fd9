import { hostname } from 'node:os';
import { invalidOption } from '../../format/error.js';
import type { Layout } from '../../format/layout.js';
import { OptionBag, refuse } from '../../options/setting.js';
import type { WorkerLease } from '../../options/types.js';
import { LeaseKeeper } from './keeper.js';
import type { LeaseTerms, WorkerRange } from './terms.js';
import { type LeaseStore, nameOf } from './store.js';
import { realTimer } from './timer.js';

/** The options of every lease. */
export interface LeaseOptions {
  /**
   * How long a worker ID stays reserved without a renewal. At least three ticks, and the same on
   * every replica of a namespace.
   * @default 10000
   */
  ttlMs?: number;
  /**
   * How far timestamps may lag the clock during an outage, before calls fail.
   * @default 60000
   */
  graceMs?: number;
  /**
   * Set it only if the store can never lose a write that it acknowledged. New leases then start at
   * once after the store restarts, instead of one `ttlMs` ahead.
   * @default false
   */
  durable?: boolean;
  /**
   * The worker IDs that may be leased, both ends included.
   * @default all of the layout's
   */
  range?: WorkerRange;
  /**
   * How `snowflake-id leases` lists this process. Up to 100 characters.
   * @default the hostname and the process ID
   */
  label?: string;
}

const KEYS = ['ttlMs', 'graceMs', 'durable', 'range', 'label'] as const;
type Bag = OptionBag<(typeof KEYS)[number]>;

const DAY_MS = 86_400_000;
/** A record must fit MySQL's column of 1,024 bytes, even if JSON spends six on each character. */
const MAX_LABEL = 100;

/**
 * Leases the worker ID from a store that you write.
 * @example
 * SnowflakeModule.forRoot({ workerId: createLease(new EtcdLeaseStore(client)) })
 */
export function createLease(store: LeaseStore, options: LeaseOptions = {}): WorkerLease {
  if (typeof store?.read !== 'function' || typeof store.swap !== 'function') {
    // Only the type is named: a URL would hold a password.
    const fix = 'Pass a LeaseStore: an object with the methods read and swap.';
    throw invalidOption('lease store', `a value of type ${typeof store}`, fix);
  }
  const termsFor = readTerms(options);
  return {
    store: nameOf(store),
    claim: async (settings, log) =>
      new LeaseKeeper(store, termsFor(settings.layout), settings, log, realTimer).acquire(),
  };
}

/** Checks the options at once, except for those whose limits depend on the layout. */
export function readTerms(options: LeaseOptions): (layout: Layout) => LeaseTerms {
  const bag: Bag = new OptionBag(options, KEYS, 'lease.');
  const graceMs = bag.integer('graceMs', 0, Number.MAX_SAFE_INTEGER, 60_000);
  const durable = bag.boolean('durable', false);
  const label = readLabel(bag);
  return (layout) => {
    const threeTicksMs = 3 * layout.timeUnitMs;
    const shortestMs = Math.max(100, threeTicksMs);
    const ttlMs = bag.integer('ttlMs', shortestMs, 3 * DAY_MS, Math.max(10_000, threeTicksMs));
    return { ttlMs, graceMs, durable, label, range: readRange(bag, layout.workers - 1) };
  };
}

function readLabel(bag: Bag): string {
  const given = bag.get('label');
  if (!given) return `${hostname()}:${process.pid}`.slice(-MAX_LABEL);
  const { value } = given;
  if (typeof value === 'string' && value.length <= MAX_LABEL) return value;
  return refuse(given, `Use text of up to ${MAX_LABEL} characters.`);
}

function readRange(bag: Bag, max: number): WorkerRange {
  const given = bag.get('range');
  if (!given) return { from: 0, to: max };
  const range = new OptionBag(given.value, ['from', 'to'], `${given.name}.`);
  const from = range.integer('from', 0, max);
  return { from, to: range.integer('to', from, max) };
}
