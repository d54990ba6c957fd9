import type { WorkerSource } from '../generator/claim.js';
import { SnowflakeError } from '../format/error.js';
import type { Layout } from '../format/layout.js';
import { OptionBag, readInteger, refuse, type Setting } from '../options/setting.js';
import { hostnamePool } from './hostname.js';
import type { Pool } from './pool.js';
import { privateAddress } from './ip.js';
import { LeaseUrl } from './lease/url/lease-url.js';
import { urlLease } from './lease/url/open.js';
import type { WorkerLease } from '../options/types.js';

/** What the `workerId` setting asks for. */
export type Worker = {
  /** Where it came from, for messages. */
  readonly origin: string;
} & (
  | { readonly source: 'lease'; readonly lease: WorkerLease }
  | {
      readonly source: Exclude<WorkerSource, 'lease'>;
      readonly pool: Pool;
      /** Nothing was configured, so nobody has accepted the hash's odds. */
      readonly isFallback?: boolean;
    }
);

type Unleased = Exclude<Worker, { source: 'lease' }>;

/** Reads `workerId` and the lease URL together. With a URL, the first only limits the choice. */
export async function readWorker(
  given: Setting | undefined,
  urlSetting: Setting | undefined,
  layout: Layout,
  isNamed: boolean,
): Promise<Worker> {
  if (isLease(given?.value)) return leased(given.value);
  if (!urlSetting) return readUnleased(given, layout);

  const url = new LeaseUrl(urlSetting);
  const chosen = given && (await readUnleased(given, layout));
  // A hash is only a guess at a free worker ID, and the store knows.
  const pool = chosen?.source === 'hostname' ? undefined : chosen?.pool;
  const range = pool && { from: pool.at(0), to: pool.at(pool.size - 1) };
  return leased(urlLease(url, range, isNamed));
}

export function isLease(value: unknown): value is WorkerLease {
  return typeof value === 'object' && value !== null && 'claim' in value;
}

function leased(lease: WorkerLease): Worker {
  return { source: 'lease', origin: `a ${lease.store} lease`, lease };
}

async function readUnleased(given: Setting | undefined, layout: Layout): Promise<Unleased> {
  if (!given) return { ...hashed(layout), isFallback: true };
  const { name, value } = given;
  const max = layout.workers - 1;

  if (typeof value === 'function') {
    const result = { name: `${name}()`, value: await (value as () => unknown)() };
    return span('fixed', result.name, readInteger(result, 0, max));
  }
  if (typeof value === 'object') {
    const range = new OptionBag(value, ['from', 'to'], `${name}.`);
    return ranged(given, range.integer('from', 0, max), range.integer('to', 0, max), max);
  }
  if (typeof value !== 'string' || /^\d+$/.test(value)) {
    return span('fixed', name, readInteger(given, 0, max));
  }

  if (value.includes('://')) {
    // The usual message would quote its password.
    throw new SnowflakeError(
      'INVALID_OPTION',
      `Invalid ${name}: a URL. Put it in SNOWFLAKE_LEASE_URL or the leaseUrl option.`,
    );
  }
  const range = /^(\d+) *- *(\d+)$/.exec(value);
  if (range) return ranged(given, Number(range[1]), Number(range[2]), max);
  if (value.toLowerCase() === 'hostname') return hashed(layout);
  if (value.toLowerCase() === 'ip') {
    const { text, number } = privateAddress();
    return span('ip', `the address ${text}`, number % layout.workers);
  }
  return refuse(
    given,
    `Use a whole number from 0 to ${max}, a range such as 8-15, hostname or ip.`,
  );
}

function hashed(layout: Layout): Unleased {
  return { source: 'hostname', ...hostnamePool(layout) };
}

function ranged(given: Setting, from: number, to: number, max: number): Unleased {
  if (from > to || to > max) refuse(given, `Use a range from low to high, within 0-${max}.`);
  return span('range', `${given.name} ${from}-${to}`, from, to);
}

function span(source: 'fixed' | 'range' | 'ip', origin: string, from: number, to = from): Unleased {
  return { source, origin, pool: { size: to - from + 1, at: (turn) => from + turn } };
}
