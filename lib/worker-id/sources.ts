import type { WorkerSource } from '../generator/claim.js';
import type { Layout } from '../format/layout.js';
import { OptionBag, readInteger, refuse, type Setting } from '../options/setting.js';
import { hostnamePool } from './hostname.js';
import type { Pool } from './pool.js';
import { privateAddress } from './ip.js';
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

export async function readWorker(given: Setting | undefined, layout: Layout): Promise<Worker> {
  if (!given) return { ...hashed(layout), isFallback: true };
  const { name, value } = given;
  const max = layout.workers - 1;

  if (typeof value === 'function') {
    const result = { name: `${name}()`, value: await (value as () => unknown)() };
    return span('fixed', result.name, readInteger(result, 0, max));
  }
  if (typeof value === 'object') {
    if ('claim' in (value as object)) {
      const lease = value as WorkerLease;
      return { source: 'lease', origin: `a ${lease.store} lease`, lease };
    }
    const range = new OptionBag(value, ['from', 'to'], `${name}.`);
    return ranged(given, range.integer('from', 0, max), range.integer('to', 0, max), max);
  }
  if (typeof value !== 'string' || /^\d+$/.test(value)) {
    return span('fixed', name, readInteger(given, 0, max));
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

function hashed(layout: Layout): Worker & { source: 'hostname' } {
  return { source: 'hostname', ...hostnamePool(layout) };
}

function ranged(given: Setting, from: number, to: number, max: number): Worker {
  if (from > to || to > max) refuse(given, `Use a range from low to high, within 0-${max}.`);
  return span('range', `${given.name} ${from}-${to}`, from, to);
}

function span(source: 'fixed' | 'range' | 'ip', origin: string, from: number, to = from): Worker {
  return { source, origin, pool: { size: to - from + 1, at: (turn) => from + turn } };
}
