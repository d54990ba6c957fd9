import type { Claim, LeaseState } from '../../generator/claim.js';
import { SnowflakeError } from '../../format/error.js';
import type { GeneratorSettings } from '../../generator/generator.js';
import { iso } from '../../format/instant.js';
import { Sequence, type Window } from '../../generator/sequence.js';
import type { Log } from '../../options/types.js';
import { type Grant, Ledger } from './protocol.js';
import { Link } from './timed-store.js';
import type { LeaseStore } from './store.js';
import type { LeaseTerms } from './terms.js';
import type { Timer } from './timer.js';

const MAX_SKEW_MS = 10_000;
const BOOT_FAILURES = 4;
const RETRY_MS = 500;

const NEWS: Record<LeaseState, string> = {
  held: 'renewed',
  retrying: 'not renewed, and IDs go on as usual for now',
  reserve: 'IDs are unique, but their timestamps lag the clock',
  expired: 'no IDs until it is renewed',
  released: 'given back',
};

/** Keeps a lease alive, and turns its grants into the windows that its sequence runs in. */
export class LeaseKeeper implements Claim {
  readonly sequence: Sequence;
  private readonly link: Link;
  private readonly ledger: Ledger;
  /** The window in use, then any that start later. */
  private windows: Window[] = [];
  /** Why the last renewal failed. */
  private trouble: string | undefined;
  private released = false;
  private cancelRenewal = (): void => undefined;
  private told = { state: 'held' as LeaseState, workerId: -1, floorMs: 0 };

  constructor(
    private readonly store: LeaseStore,
    private readonly terms: LeaseTerms,
    private readonly settings: GeneratorSettings,
    private readonly log: Log,
    private readonly timer: Timer,
  ) {
    this.link = new Link(store, settings.clock, timer);
    this.ledger = new Ledger(this.link, settings, terms.ttlMs, terms.durable);
    const { layout, datacenterId } = settings;
    this.sequence = new Sequence(layout, datacenterId, (tick) => this.windowFor(tick));
  }

  /** Resolves once IDs can be issued. Every way of not getting there ends in bounded time. */
  async acquire(): Promise<this> {
    const { ttlMs } = this.terms;
    // A dead holder's slot is free within one lease period, and a floor is passed within another.
    const patience = { slotMs: ttlMs + 1000, startMs: 3 * ttlMs + 2 * MAX_SKEW_MS };
    for (let waitedMs = 0, failures = 0; ;) {
      let pauseMs = Math.min(RETRY_MS, ttlMs / 5);
      try {
        const grant = await this.ledger.renew();
        failures = 0;
        if (Math.abs(this.link.skewMs) > MAX_SKEW_MS) throw this.skewed();
        if (!grant && waitedMs > patience.slotMs) throw this.full();
        if (grant) {
          this.windows = [this.windowOf(grant)];
          const { layout, clock } = this.settings;
          const startsInMs = layout.startOf(this.windows[0].firstTick) - clock();
          if (startsInMs <= 0) break;
          pauseMs = Math.min(pauseMs, startsInMs);
          this.tellOfFloor(grant);
        }
        if (waitedMs > patience.startMs) throw this.unreachable('it keeps losing its records');
      } catch (error) {
        if (error instanceof SnowflakeError) throw await this.giveUp(error);
        if (++failures >= BOOT_FAILURES) throw this.unreachable(reasonOf(error), error);
      }
      await new Promise<void>((resolve) => this.timer(pauseMs, resolve, true));
      waitedMs += pauseMs;
    }
    this.told.workerId = this.workerId();
    this.scheduleRenewal();
    return this;
  }

  workerId(): number {
    return this.windowNow().workerId;
  }

  /** Also logs a change, so that the log never trails `status()`. */
  leaseState(): LeaseState {
    const [state, workerId] = [this.stateNow(), this.workerId()];
    const { told } = this;
    if (workerId !== told.workerId) {
      this.log.warn(`The lease moved from worker ID ${told.workerId} to ${workerId}.`);
    }
    if (state !== told.state) {
      const calm = state === 'held' || state === 'released';
      const cause = calm || this.trouble === undefined ? '' : ` (${this.trouble})`;
      const message = `Lease on worker ID ${workerId} is ${state}: ${NEWS[state]}${cause}.`;
      this.log[calm ? 'log' : 'warn'](message);
    }
    this.told = { ...told, state, workerId };
    return state;
  }

  async release(): Promise<void> {
    this.released = true;
    this.cancelRenewal();
    await this.giveUp(undefined);
    this.leaseState();
  }

  /** Best effort: the user's client may be closed by now, and the slot expires anyway. */
  private async giveUp<Reason>(reason: Reason): Promise<Reason> {
    const { layout, tick } = this.sequence;
    await this.ledger.release(layout.startOf(tick + 1)).catch(() => undefined);
    return reason;
  }

  private scheduleRenewal(): void {
    const everyMs = this.terms.ttlMs / 5;
    const ms = this.trouble === undefined ? everyMs : Math.min(everyMs, RETRY_MS);
    this.cancelRenewal = this.timer(ms, () => void this.renew(), false);
  }

  private async renew(): Promise<void> {
    try {
      const grant = await this.ledger.renew();
      if (grant) this.adopt(grant);
      this.trouble = grant ? undefined : 'its slot was handed on, and no other is free';
    } catch (error) {
      this.trouble = `${this.store.name}: ${reasonOf(error)}`;
    }
    if (this.released) return;
    this.leaseState();
    this.scheduleRenewal();
  }

  private adopt(grant: Grant): void {
    const [current, next] = [this.windowNow(), this.windowOf(grant)];
    const extended = next.workerId === current.workerId && next.firstTick === current.firstTick;
    this.windows = extended ? [next] : [current, next];
    this.tellOfFloor(grant);
  }

  private windowOf({ workerId, fromMs, untilMs }: Grant): Window {
    const { layout } = this.settings;
    const { ttlMs, graceMs } = this.terms;
    return {
      workerId,
      firstTick: Math.max(layout.tickAt(fromMs - 1) + 1, 0),
      reserveTick: layout.tickAt(untilMs - ttlMs / 3),
      lastTick: layout.tickAt(untilMs) - 1,
      graceMs,
    };
  }

  private windowFor(tick: number): Window {
    const latest = this.windows[this.windows.length - 1];
    return tick >= latest.firstTick ? latest : this.windows[0];
  }

  private windowNow(): Window {
    const { layout, clock } = this.settings;
    return this.windowFor(Math.max(layout.tickAt(clock()), this.sequence.tick));
  }

  private stateNow(): LeaseState {
    if (this.released) return 'released';
    const now = this.settings.clock();
    try {
      this.sequence.check(now);
    } catch {
      return 'expired';
    }
    if (this.settings.layout.tickAt(now) > this.windowNow().reserveTick) return 'reserve';
    return this.trouble === undefined ? 'held' : 'retrying';
  }

  private tellOfFloor({ floorMs }: Grant): void {
    if (floorMs === this.told.floorMs || floorMs <= this.settings.clock()) return;
    this.told.floorMs = floorMs;
    this.log.warn(
      `${this.store.name} is new to namespace '${this.settings.namespace}', or may have lost ` +
        `its records. New leases wait until ${iso(floorMs)}, when all earlier ones have ended.`,
    );
  }

  private skewed(): SnowflakeError {
    const { skewMs } = this.link;
    return new SnowflakeError(
      'CLOCK_SKEW',
      `This host's clock is ${Math.abs(skewMs)} ms ${skewMs > 0 ? 'ahead of' : 'behind'} ` +
        `${this.store.name}'s, and the limit is ${MAX_SKEW_MS}. Synchronise both clocks.`,
    );
  }

  private full(): SnowflakeError {
    const { layout, namespace } = this.settings;
    return new SnowflakeError(
      'WORKER_ID_TAKEN',
      `All ${layout.workers} worker IDs of namespace '${namespace}' are leased. ` +
        'Run fewer replicas, or use a layout with more workerBits.',
    );
  }

  private unreachable(reason: string, cause?: unknown): SnowflakeError {
    return new SnowflakeError(
      'LEASE_UNREACHABLE',
      `Could not lease a worker ID from ${this.store.name}: ${reason}. ` +
        "Check that it is up, that the client is connected, and the client's permissions.",
      { cause },
    );
  }
}

function reasonOf(error: unknown): string {
  // A refused connection to `localhost` is an AggregateError, which has a code and no message.
  const { message, code } = (error ?? {}) as NodeJS.ErrnoException;
  return message || code || String(error);
}
