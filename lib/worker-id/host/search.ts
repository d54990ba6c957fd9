import { createHash } from 'node:crypto';
import { join } from 'node:path';
import type { Claim } from '../../generator/claim.js';
import { delayMs, isBehind } from '../../generator/clock-policy.js';
import { SnowflakeError } from '../../format/error.js';
import { sleep } from '../../generator/wait.js';
import type { Log } from '../../options/types.js';
import { type Settings, systemClock } from '../../options/settings.js';
import type { Pool } from '../pool.js';
import { tryLock, type Unlock } from './lock.js';
import { markFolder } from './saved-timestamp.js';
import { Tenancy } from './claim.js';

/** `pm2 reload` stops the old process up to 4.6 s after it starts the new one. */
const PATIENCE_MS = 5000;
const RETRY_MS = 100;

/** A worker ID that this process holds under one layout and clock. */
interface Holding {
  readonly lockName: string;
  readonly signature: string;
  /** `undefined` for the system clock, which each copy of the library has its own function for. */
  readonly ownClock: (() => number) | undefined;
  readonly tenancy: Tenancy;
  /** Shared by the holdings of one lock. A test's fixed ID has none. */
  readonly unlock: Unlock | undefined;
  users: number;
}

interface Registry {
  readonly holdings: Set<Holding>;
  /** Under a test runner, no mark is kept. A pool's last sequence stands in for it, by the mark's name. */
  readonly unmarked: Map<string, Tenancy>;
  /** Registrations claim in turn, so that each sees what the one before it took. */
  turn: Promise<unknown>;
}

// On the global object, so that the ESM and CommonJS copies share it.
const registry = ((globalThis as Record<symbol, Registry | undefined>)[
  Symbol.for('nestjs-snowflake-id/holdings/v1')
] ??= { holdings: new Set(), unmarked: new Map<string, Tenancy>(), turn: Promise.resolve() });

/** Claims the first worker ID of a pool that no other process on this host holds. */
export async function claimOnHost(settings: Settings, pool: Pool, log: Log): Promise<Claim> {
  for (let waitedMs = 0; waitedMs <= PATIENCE_MS; waitedMs += RETRY_MS) {
    const attempt = registry.turn.then(() => new Search(settings, pool, log).run());
    registry.turn = attempt.catch(() => undefined);
    const holding = await attempt;
    if (holding) {
      const { sequence, workerId } = holding.tenancy;
      return { sequence, workerId: () => workerId, release: async () => leave(holding) };
    }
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

function leave(holding: Holding): void {
  if (--holding.users > 0) return;
  holding.tenancy.end();
  registry.holdings.delete(holding);
  unlockIfUnused(holding.unlock);
}

function unlockIfUnused(unlock: Unlock | undefined): void {
  if (![...registry.holdings].some((other) => other.unlock === unlock)) unlock?.();
}

/** One pass over a pool. */
class Search {
  private readonly underTest = Boolean(process.env.JEST_WORKER_ID || process.env.VITEST);
  private readonly prefix: string;

  constructor(
    private readonly settings: Settings,
    private readonly pool: Pool,
    private readonly log: Log,
  ) {
    const digest = createHash('sha256').update(settings.namespace).digest('hex');
    this.prefix = `snowflake-id-${digest.slice(0, 32)}`;
  }

  async run(): Promise<Holding | undefined> {
    let markError: unknown;
    let anyHeld = false;
    for (let turn = 0; turn < this.pool.size; turn++) {
      try {
        const holding = await this.claim(this.pool.at(turn));
        if (holding) return holding;
        anyHeld = true;
      } catch (error) {
        if (!(error instanceof SnowflakeError && error.code === 'CLOCK_BACKWARDS')) throw error;
        markError ??= error;
      }
    }
    if (!anyHeld) throw markError;
    return undefined;
  }

  private async claim(workerId: number): Promise<Holding | undefined> {
    const { layout, datacenterId, clock, worker } = this.settings;
    const { signature } = layout;
    const ownClock = clock === systemClock ? undefined : clock;
    const lockName = `${this.prefix}-${layout.nodeOf(datacenterId, workerId)}`;
    const ours = [...registry.holdings].filter((holding) => holding.lockName === lockName);
    const rivals = ours.filter((holding) => holding.signature === signature);

    const isAlike = (holding: Holding): boolean =>
      holding.ownClock === ownClock && this.endsAlike(holding.tenancy);

    const twin = rivals.findLast((holding) => isAlike(holding) && this.bears(holding.tenancy));
    if (twin) {
      twin.users++;
      return twin;
    }

    // Parallel test workers all boot the app's one configured ID.
    const lockless = this.underTest && (worker.source === 'fixed' || worker.source === 'ip');
    let unlock: Unlock | undefined;
    if (!lockless) {
      // Another layout is another ID space, so within a process it may use the same lock.
      if (!rivals.every(isAlike)) return undefined;
      unlock = ours.find((holding) => holding.unlock)?.unlock ?? (await tryLock(lockName));
      if (!unlock) return undefined;
    }

    try {
      const markName = lockless || ownClock ? undefined : `${lockName}-${signature}`;
      const tenancy = await this.tenancyOf(workerId, markName);
      const holding = { lockName, signature, ownClock, tenancy, unlock, users: 1 };
      registry.holdings.add(holding);
      return holding;
    } catch (error) {
      unlockIfUnused(unlock);
      throw error;
    }
  }

  private async tenancyOf(workerId: number, markName: string | undefined): Promise<Tenancy> {
    const fresh = new Tenancy(this.settings, workerId, this.log);
    if (markName === undefined) return fresh;
    if (this.underTest) {
      const last = registry.unmarked.get(markName);
      // A test that set its fake timers back expects IDs of that time.
      const goesOn = last && !isBehind(last.sequence, this.settings.clock());
      if (goesOn && this.endsAlike(last)) return last;
      registry.unmarked.set(markName, fresh);
    } else {
      const folder = markFolder();
      await fresh.inherit(folder && join(folder, markName));
    }
    return fresh;
  }

  /** Layouts of one signature can still differ in when they run out. */
  private endsAlike({ sequence }: Tenancy): boolean {
    return sequence.layout.lastTick === this.settings.layout.lastTick;
  }

  /** A test that set its fake timers back further than its policy bears starts afresh. */
  private bears(tenancy: Tenancy): boolean {
    if (!this.underTest) return true;
    try {
      delayMs(this.settings, tenancy.sequence, this.settings.clock(), 0, 0);
      return true;
    } catch (error) {
      return !(error instanceof SnowflakeError && error.code === 'CLOCK_BACKWARDS');
    }
  }
}
