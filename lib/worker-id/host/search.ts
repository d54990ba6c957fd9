import { SnowflakeError } from '../../format/error.js';
import type { Claim } from '../../generator/claim.js';
import { sleep } from '../../generator/wait.js';
import type { Settings } from '../../options/settings.js';
import type { Log } from '../../options/types.js';
import type { Pool } from '../pool.js';
import { HostClaim } from './claim.js';
import { lockOnHost } from './host-lock.js';
import { savedAhead, startAbove } from './start.js';
import { historyOf, hostState } from './state.js';
import { hasTestClock } from './test-runners.js';

/** `pm2 reload` stops the old process up to 4.6 s after it starts the new one. */
const PATIENCE_MS = 5000;
const RETRY_MS = 100;

/** `held` by another process, or an error because its saved timestamp is too far ahead. */
type Refusal = 'held' | SnowflakeError;

/** Claims the first worker ID of a pool that no other process on this host holds. */
export async function claimOnHost(settings: Settings, pool: Pool, log: Log): Promise<Claim> {
  for (let waitedMs = 0; waitedMs <= PATIENCE_MS; waitedMs += RETRY_MS) {
    const search = hostState.lastSearch.then(() => searchPool(settings, pool, log));
    hostState.lastSearch = search.catch(() => undefined);
    const claim = await search;
    if (claim) return claim;
    await sleep(RETRY_MS);
  }
  const held = pool.size === 1 ? `Worker ID ${pool.at(0)}` : `Each of the ${pool.size} worker IDs`;
  throw new SnowflakeError(
    'WORKER_ID_TAKEN',
    `${held} from ${settings.worker.origin} is held by another generator on this host, in ` +
      `namespace '${settings.namespace}'. Give each process its own ID, or a range with room for ` +
      'all (SNOWFLAKE_WORKER_ID=8-15). If the services never share IDs, set SNOWFLAKE_NAMESPACE.',
  );
}

/** Gives `undefined` if a worker ID may still become free. */
async function searchPool(settings: Settings, pool: Pool, log: Log): Promise<Claim | undefined> {
  const refusals: Refusal[] = [];
  for (let turn = 0; turn < pool.size; turn++) {
    // A test may set its clock to any date, so it starts over when it has no other worker ID to try.
    const mayStartOver = turn === pool.size - 1 && hasTestClock(settings);
    const result = await tryWorkerId(settings, pool.at(turn), mayStartOver, log);
    if (result !== 'held' && !(result instanceof SnowflakeError)) return result;
    refusals.push(result);
  }
  if (refusals.includes('held')) return undefined;
  throw refusals[0] as SnowflakeError;
}

async function tryWorkerId(
  settings: Settings,
  workerId: number,
  mayStartOver: boolean,
  log: Log,
): Promise<HostClaim | Refusal> {
  const history = historyOf(settings, workerId);
  const twin = history.claim?.suits(settings) ? history.claim : undefined;
  if (twin?.isOpen) return twin.join();

  const lock = await lockOnHost(settings, workerId, log);
  if (!lock) return 'held';
  if (twin) return twin.reopen(lock);

  const saved = lock.timestamp.read();
  const start = startAbove(saved, settings) ?? (mayStartOver && startAbove(undefined, settings));
  if (!start) {
    lock.unlock();
    return savedAhead(saved!, workerId, settings);
  }
  await waitOnClock(start.waitMs, settings.clock);
  return (history.claim = new HostClaim(settings, workerId, lock, start));
}

/** A timer can fire a little early, so this looks again, but only twice: the clock may be frozen. */
async function waitOnClock(waitMs: number, clock: () => number): Promise<void> {
  const untilMs = clock() + waitMs;
  for (let tries = 0; tries < 3 && clock() < untilMs; tries++) {
    await sleep(Math.min(untilMs - clock(), waitMs));
  }
}
