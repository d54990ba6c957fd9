import { toDecimal } from './decimal.js';
import { SnowflakeError } from './error.js';
import { iso } from './instant.js';
import type { Layout } from './layout.js';

/** Inclusive bounds on IDs, as decimal strings. */
export interface SnowflakeRange {
  min: string;
  max: string;
}

export function rangeOf(layout: Layout, fromMs: number, toMs: number): SnowflakeRange {
  if (fromMs > toMs) {
    throw new SnowflakeError(
      'INVALID_ARGUMENT',
      `Invalid range: ${iso(fromMs)} is after ${iso(toMs)}. Pass the earlier time first.`,
    );
  }
  // The last tick leaves bit 63 clear, so a database never sees a bound that overflows BIGINT.
  const firstTick = Math.max(layout.tickAt(fromMs), 0);
  const lastTick = Math.min(layout.tickAt(toMs), layout.lastTick);
  if (firstTick > lastTick) return { min: '1', max: '0' };

  const min = { high: 0, low: 0 };
  const max = { high: 0, low: 0 };
  layout.pack(min, firstTick, 0, 0, 0);
  layout.pack(
    max,
    lastTick,
    layout.datacenters * layout.workers - 1,
    layout.idsPerTick - 1,
    layout.shards - 1,
  );
  return { min: toDecimal(min), max: toDecimal(max) };
}
