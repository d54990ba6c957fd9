// Where a new claim starts, given the timestamp that the worker ID's last user saved.
import { SnowflakeError } from '../../format/error.js';
import { iso } from '../../format/instant.js';
import { backwardsLimit } from '../../generator/clock-policy.js';
import type { GeneratorSettings } from '../../generator/generator.js';
import type { Timestamp } from './saved-timestamp.js';
import { hasTestClock } from './test-runners.js';

/** How far ahead of use a timestamp is saved: one write a second, and at most this wait at boot. */
export const LEAD_MS = 1000;

export interface Start {
  readonly firstTick: number;
  /** The latest tick that this host's clock is known to have shown. */
  readonly clockTick: number;
  /** How long the boot waits, so that the first ID has the true time. */
  readonly waitMs: number;
}

/** Gives `undefined` if the saved timestamp is further ahead than the clock policy allows. */
export function startAbove(
  saved: Timestamp | undefined,
  settings: GeneratorSettings,
): Start | undefined {
  const { layout, onClockBackwards, maxWaitMs, maxDriftMs } = settings;
  const isTest = hasTestClock(settings);
  const now = settings.clock();
  // A process that saved nothing here (another user, a read-only disk) may have used this very tick.
  const skipsTick = !isTest && layout.timeUnitMs <= LEAD_MS;
  const firstTick = Math.max(
    skipsTick ? layout.tickAt(now) + 1 : 0,
    saved ? layout.tickAt(saved.untilMs) : 0,
  );
  const aheadMs = layout.startOf(firstTick) - now;
  const steppedBackMs = saved && aheadMs > 0 ? Math.max(saved.clockMs - now, 0) : 0;
  const start = { firstTick, clockTick: layout.tickAt(now + steppedBackMs) };

  const leadMs = LEAD_MS + layout.timeUnitMs;
  if (aheadMs > maxDriftMs + leadMs) return undefined;
  // A test's clock may stand still. If it was set back, the test expects IDs of that time.
  if (isTest) return steppedBackMs > 0 ? undefined : { ...start, waitMs: 0 };
  if (onClockBackwards === 'borrow-future') return { ...start, waitMs: Math.min(aheadMs, leadMs) };
  const allowedMs = onClockBackwards === 'wait' ? maxWaitMs : 0;
  return steppedBackMs > allowedMs ? undefined : { ...start, waitMs: aheadMs };
}

export function savedAhead(
  saved: Timestamp,
  workerId: number,
  settings: GeneratorSettings,
): SnowflakeError {
  const fix = saved.path ? `delete ${saved.path}` : 'restart the process';
  return new SnowflakeError(
    'CLOCK_BACKWARDS',
    `Worker ID ${workerId} was used on this host up to ${iso(saved.untilMs)}, but the clock reads ` +
      `${iso(settings.clock())}, and ${backwardsLimit(settings)}. Correct the clock or wait. If ` +
      `it was wrong then and is right now, ${fix}.`,
  );
}
