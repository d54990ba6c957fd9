import { invalidOption } from '../../format/error.js';
import { OptionBag } from '../../options/setting.js';
import type { WorkerLease } from '../../options/types.js';
import { Holder } from './keeper.js';
import type { LeaseStore } from './store.js';
import { realTimer } from './timer.js';

/** The options of `redisLease`, `postgresLease` and `mysqlLease`. */
export interface LeaseOptions {
  /**
   * How long a slot stays reserved without a renewal. At least three ticks, and the same on every
   * replica of a namespace.
   * @default 10000
   */
  ttlMs?: number;
  /**
   * How far timestamps may lag the clock during an outage, before calls fail.
   * @default 60000
   */
  graceMs?: number;
  /**
   * Whether the store keeps every write that it acknowledged. If not, new leases wait `ttlMs`
   * after it is emptied, restarted or failed over.
   * @default false for Redis, true for PostgreSQL and MySQL
   */
  durable?: boolean;
}

const DAY_MS = 86_400_000;

export function createLease(
  storeName: string,
  options: LeaseOptions,
  durableByDefault: boolean,
  openStore: (durable: boolean) => LeaseStore,
): WorkerLease {
  const bag = new OptionBag(options, ['ttlMs', 'graceMs', 'durable'], 'lease.');
  const graceMs = bag.integer('graceMs', 0, Number.MAX_SAFE_INTEGER, 60_000);
  const durable = bag.boolean('durable', durableByDefault);
  return {
    store: storeName,
    claim(settings, log) {
      const threeTicksMs = 3 * settings.layout.timeUnitMs;
      const shortestMs = Math.max(100, threeTicksMs);
      const ttlMs = bag.integer('ttlMs', shortestMs, 3 * DAY_MS, Math.max(10_000, threeTicksMs));
      const terms = { storeName, ttlMs, graceMs, durable };
      return new Holder(openStore(durable), terms, settings, log, realTimer).acquire();
    },
  };
}

/** Refuses what is not a driver's client. It names only the type: a URL would hold a password. */
export function requireMethod(client: unknown, method: string, expected: string): void {
  if (typeof (client as Record<string, unknown> | undefined)?.[method] === 'function') return;
  throw invalidOption('lease client', `a value of type ${typeof client}`, `Pass ${expected}.`);
}
