import { SnowflakeError } from '../../format/error.js';
import { allLeased, MAX_SKEW_MS, unreachable } from './errors.js';
import type { LeaseLog } from './lease-log.js';
import { type LeaseTerms, stepMs } from './terms.js';
import { every, type Timer } from './timer.js';

/** How far one try at a lease came. */
export interface Progress {
  /** How long until its window can be used, or `undefined` if no slot was free. */
  readonly readyInMs: number | undefined;
  readonly skewMs: number;
}

interface Context {
  readonly storeName: string;
  readonly terms: LeaseTerms;
  readonly namespace: string;
  readonly log: LeaseLog;
  readonly timer: Timer;
}

/** How long to wait for a store that starts together with the app, as under Compose. */
const STORE_START_MS = 15_000;

/** Tries until a window can be used. Every way of not getting there ends in bounded time. */
export async function retryUntilReady(
  attempt: () => Promise<Progress>,
  { storeName, terms, namespace, log, timer }: Context,
): Promise<void> {
  const { ttlMs, range } = terms;
  // Enough for the store to start, a dead holder's lease to end, and the latest floor to pass.
  const limitMs = STORE_START_MS + 3 * ttlMs + 2 * MAX_SKEW_MS;
  let [waitedMs, answeredMs, hasFailed] = [0, 0, false];

  // This timer also keeps the process alive, which the store's connection may not do.
  const stop = every(timer, stepMs(terms), () => (waitedMs += stepMs(terms)), true);
  try {
    for (;;) {
      const startedMs = waitedMs;
      let pauseMs = stepMs(terms);
      try {
        const { readyInMs, skewMs } = await attempt();
        answeredMs = waitedMs;
        if (readyInMs === undefined) {
          if (startedMs > ttlMs + 1000 + Math.abs(skewMs)) throw allLeased(range, namespace);
        } else {
          if (readyInMs <= 0) return;
          if (startedMs > limitMs) throw neverReady(storeName, readyInMs);
          pauseMs = Math.min(pauseMs, readyInMs);
        }
      } catch (error) {
        if (error instanceof SnowflakeError) throw error;
        if (waitedMs - answeredMs >= STORE_START_MS) throw unreachable(storeName, error);
        if (!hasFailed) log.bootWaits(error);
        hasFailed = true;
      }
      await new Promise<void>((resolve) => timer(pauseMs, resolve, true));
    }
  } finally {
    stop();
  }
}

function neverReady(storeName: string, readyInMs: number): SnowflakeError {
  return new SnowflakeError(
    'LEASE_UNREACHABLE',
    `The lease from the ${storeName} store still starts ${readyInMs} ms too far ahead of the ` +
      'clock. Either the store keeps losing its records, or the worker ID was last used while a ' +
      'clock was ahead. Check the store and the clocks.',
  );
}
