import { SnowflakeError } from '../../format/error.js';
import { iso } from '../../format/instant.js';
import type { Claim, LeaseState } from '../../generator/claim.js';
import type { GeneratorSettings } from '../../generator/generator.js';
import type { Sequence } from '../../generator/sequence.js';
import type { Log } from '../../options/types.js';
import { allLeased, clockSkew, MAX_SKEW_MS, unreachable } from './errors.js';
import type { HostLocks } from './host-locks.js';
import { LeaseLog } from './lease-log.js';
import { LeaseProtocol } from './protocol.js';
import { RenewalWait } from './renewal-wait.js';
import { type LeaseStore, nameOf } from './store.js';
import { type LeaseTerms, stepMs } from './terms.js';
import { TimedStore } from './timed-store.js';
import { every, type Timer } from './timer.js';
import { LeaseWindows } from './windows.js';

/** A database that starts together with the app, as under Compose, needs this long. */
const STORE_START_MS = 15_000;
const RELEASE_MS = 3000;

/** Takes a lease, renews it in the background, and gives it back. */
export class LeaseKeeper implements Claim {
  readonly sequence: Sequence;
  private readonly storeName: string;
  private readonly store: TimedStore;
  private readonly protocol: LeaseProtocol;
  private readonly windows: LeaseWindows;
  private readonly wait: RenewalWait;
  private readonly log: LeaseLog;
  private isRenewing = false;
  private isDue = false;
  /** Why the last renewal, or the release, failed. */
  private error: unknown;
  /** Set once renewals have stopped. */
  private finalState: LeaseState | undefined;
  private stopSteps = (): void => undefined;
  private cancelRenewal = (): void => undefined;

  constructor(
    store: LeaseStore,
    private readonly terms: LeaseTerms,
    private readonly settings: GeneratorSettings,
    log: Log,
    private readonly timer: Timer,
    private readonly locks?: HostLocks,
  ) {
    this.storeName = nameOf(store);
    this.store = new TimedStore(store, settings, terms.ttlMs, timer);
    this.protocol = new LeaseProtocol(this.store, settings, terms, locks);
    this.windows = new LeaseWindows(settings, terms);
    this.sequence = this.windows.sequence;
    this.wait = new RenewalWait(this.windows, settings.clock, terms, timer, () => this.renew());
    this.log = new LeaseLog(log, this.storeName, settings);
  }

  get origin(): string {
    const location = this.store.last?.location;
    return `a ${this.storeName} lease${location ? ` in ${location}` : ''}`;
  }

  /** Resolves once IDs can be issued. Every way of not getting there ends in bounded time. */
  async acquire(): Promise<this> {
    // This timer also keeps the process alive, which the store's connection may not do.
    let waitedMs = 0;
    const stop = every(
      this.timer,
      stepMs(this.terms),
      () => (waitedMs += stepMs(this.terms)),
      true,
    );
    try {
      await this.getFirstWindow(() => waitedMs);
    } catch (error) {
      await this.giveBack(this.usedUntilMs());
      throw error;
    } finally {
      stop();
    }
    this.windows.start();
    this.keepRenewing();
    return this;
  }

  workerId(): number {
    return this.windows.inUse().workerId;
  }

  leaseState(): LeaseState {
    if (this.finalState) return this.finalState;
    const now = this.settings.clock();
    try {
      this.sequence.check(now);
    } catch {
      return 'expired';
    }
    if (this.windows.lags(now)) return 'reserve';
    return this.error ? 'retrying' : 'held';
  }

  pendingRenewal(): Promise<void> | undefined {
    return this.wait.pending();
  }

  async release(isDraining = false): Promise<void> {
    this.finalState = this.leaseState();
    this.stopSteps();
    this.cancelRenewal();
    this.wait.end();
    const workerId = this.workerId();
    const { sequence, settings } = this;
    const error = await this.giveBack(
      isDraining ? sequence.keepTail(settings.clock()) : this.usedUntilMs(),
    );
    this.finalState = error ? 'abandoned' : 'released';
    this.log.stateIs(this.finalState, workerId, error);
  }

  private async getFirstWindow(waitedMs: () => number): Promise<void> {
    const { ttlMs, range } = this.terms;
    for (let answeredMs = 0, hasFailed = false; ;) {
      let pauseMs = stepMs(this.terms);
      const startedMs = waitedMs();
      try {
        const hasSlot = await this.extend();
        const readyInMs = this.windows.readyInMs();
        if (hasSlot && readyInMs <= 0) return;
        if (hasSlot) pauseMs = Math.min(pauseMs, readyInMs);
        answeredMs = waitedMs();
        // A dead holder's slot is free within one lease period, and a floor is passed within another.
        const freeByMs = ttlMs + 1000 + Math.abs(this.store.last?.skewMs ?? 0);
        if (!hasSlot && startedMs > freeByMs) throw allLeased(range, this.settings.namespace);
        if (answeredMs > STORE_START_MS + 3 * ttlMs + 2 * MAX_SKEW_MS) throw this.neverReady();
      } catch (error) {
        if (error instanceof SnowflakeError) throw error;
        if (waitedMs() - answeredMs >= STORE_START_MS) throw unreachable(this.storeName, error);
        if (!hasFailed) this.log.bootWaits(error);
        hasFailed = true;
      }
      await new Promise<void>((resolve) => this.timer(pauseMs, resolve, true));
    }
  }

  private neverReady(): SnowflakeError {
    const startsMs = this.settings.clock() + this.windows.readyInMs();
    const reason = `it keeps losing its records, or the worker ID was used up to ${iso(startsMs)}`;
    return unreachable(this.storeName, new Error(reason));
  }

  private keepRenewing(): void {
    this.scheduleRenewal();
    this.stopSteps = every(this.timer, stepMs(this.terms), () => this.step(), false);
    this.step();
  }

  private step(): void {
    this.wait.step(this.isRenewing || Boolean(this.error));
    if (this.wait.hasWaiters) this.store.resend();
    if (this.isDue || this.error || this.wait.hasWaiters) this.renew();
    this.report();
  }

  /** Timed from the start of the last renewal, so that a slow store adds no pause of its own. */
  private scheduleRenewal(): void {
    const fallDue = (): void => {
      this.isDue = true;
      this.renew();
    };
    this.isDue = false;
    this.cancelRenewal();
    this.cancelRenewal = this.timer(this.terms.ttlMs / 5, fallDue, false);
  }

  private renew(): void {
    if (this.isRenewing) return;
    this.isRenewing = true;
    this.scheduleRenewal();
    void this.extend()
      .then((hasSlot) => {
        if (!hasSlot) throw new Error('its worker ID was handed on, and no other is free');
        this.error = undefined;
        this.wait.renewed();
      })
      .catch((error: unknown) => (this.error = error ?? new Error('a call failed')))
      .then(() => {
        this.isRenewing = false;
        this.report();
      });
  }

  /** One renewal. Says whether this holder has a slot. */
  private async extend(): Promise<boolean> {
    const grant = await this.protocol.renew();
    if (grant) {
      this.windows.add(grant);
      this.log.floorIs(grant.floorMs);
    }
    const inUse = this.finalState ? [] : [...this.windows.workerIds, this.protocol.workerId];
    this.locks?.keepOnly(inUse, this.usedUntilMs());
    return grant !== undefined;
  }

  private report(): void {
    if (this.finalState) return;
    const { last } = this.store;
    const cause = this.error ?? (last?.isSkewed && clockSkew(last.skewMs));
    this.log.stateIs(this.leaseState(), this.workerId(), cause);
  }

  private usedUntilMs(): number {
    return this.settings.layout.startOf(this.sequence.tick + 1);
  }

  /** Gives the error instead of throwing it: the app's client may be closed, and the slot runs out anyway. */
  private async giveBack(usedUntilMs: number): Promise<unknown> {
    this.locks?.keepOnly([], usedUntilMs);
    let cancel = (): void => undefined;
    const timeout = new Promise<Error>((resolve) => {
      cancel = this.timer(
        RELEASE_MS,
        () => resolve(new Error(`no reply in ${RELEASE_MS} ms`)),
        true,
      );
    });
    const release = this.protocol.release(usedUntilMs).catch((error: unknown) => error);
    return Promise.race([release, timeout]).finally(cancel);
  }
}
