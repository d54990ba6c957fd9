import type { Claim, LeaseState } from '../../generator/claim.js';
import type { GeneratorSettings } from '../../generator/generator.js';
import type { Sequence } from '../../generator/sequence.js';
import type { Log } from '../../options/types.js';
import { clockSkew, reasonOf } from './errors.js';
import type { HostLocks } from './host-locks.js';
import { LeaseLog } from './lease-log.js';
import { Placement } from './placement.js';
import { LeaseProtocol } from './protocol.js';
import { RenewalWait } from './renewal-wait.js';
import { type Progress, retryUntilReady } from './startup.js';
import { type LeaseStore, nameOf } from './store.js';
import { type LeaseTerms, stepMs } from './terms.js';
import { TimedStore } from './timed-store.js';
import { every, type Timer } from './timer.js';
import { LeaseWindows } from './windows.js';

/** The longest that a shutdown waits for the store. */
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
  /** Why the last renewal failed. */
  private failure: string | undefined;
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
    placement = new Placement(settings.layout),
  ) {
    this.storeName = nameOf(store);
    this.store = new TimedStore(store, settings, placement, terms.ttlMs, timer);
    this.protocol = new LeaseProtocol(this.store, settings, terms, locks);
    this.windows = new LeaseWindows(settings, terms);
    this.sequence = this.windows.sequence;
    this.wait = new RenewalWait(
      this.windows,
      settings.clock,
      terms,
      timer,
      () => void this.renew(),
    );
    this.log = new LeaseLog(log, this.storeName, settings);
  }

  get origin(): string {
    const location = this.store.last?.location;
    return `a ${this.storeName} lease${location ? ` in ${location}` : ''}`;
  }

  /** Resolves once IDs can be issued. */
  async acquire(): Promise<this> {
    const attempt = async (): Promise<Progress> => ({
      readyInMs: (await this.extend()) ? this.windows.readyInMs() : undefined,
      skewMs: this.store.last?.skewMs ?? 0,
    });
    const { storeName, terms, log, timer } = this;
    const { namespace } = this.settings;
    try {
      await retryUntilReady(attempt, { storeName, terms, namespace, log, timer });
    } catch (error) {
      await this.giveBack(this.usedUntilMs());
      throw error;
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
    return this.failure ? 'retrying' : 'held';
  }

  pendingRenewal(): Promise<void> | undefined {
    return this.finalState ? undefined : this.wait.pending();
  }

  async release(isDraining = false): Promise<void> {
    this.finalState = this.leaseState();
    this.stopSteps();
    this.cancelRenewal();
    this.wait.end();
    const workerId = this.workerId();
    const { sequence, settings } = this;
    const failure = await this.giveBack(
      isDraining ? sequence.keepTail(settings.clock()) : this.usedUntilMs(),
    );
    this.finalState = failure ? 'abandoned' : 'released';
    this.log.stateIs(this.finalState, workerId, failure);
  }

  private keepRenewing(): void {
    this.scheduleRenewal();
    this.stopSteps = every(this.timer, stepMs(this.terms), () => this.step(), false);
    this.step();
  }

  private step(): void {
    this.wait.step(this.isRenewing || Boolean(this.failure));
    if (this.wait.hasWaiters) this.store.resend();
    const isWanted = this.wait.hasWaiters || this.windows.isRunningOut();
    if (this.isDue || this.failure || isWanted) void this.renew();
    this.report();
  }

  /** Timed from the start of the last renewal, so that a slow store adds no pause of its own. */
  private scheduleRenewal(): void {
    const fallDue = (): void => {
      this.isDue = true;
      void this.renew();
    };
    this.isDue = false;
    this.cancelRenewal();
    this.cancelRenewal = this.timer(this.terms.ttlMs / 5, fallDue, false);
  }

  private async renew(): Promise<void> {
    if (this.isRenewing) return;
    this.isRenewing = true;
    this.scheduleRenewal();
    try {
      const hasSlot = await this.extend();
      this.failure = hasSlot ? undefined : 'the worker ID was handed on, and no other is free';
      if (hasSlot) this.wait.renewed();
    } catch (error) {
      this.failure = reasonOf(error);
    }
    this.isRenewing = false;
    this.report();
  }

  /** One renewal. Says whether this holder has a slot. */
  private async extend(): Promise<boolean> {
    const grant = await this.protocol.renew();
    if (grant) {
      const untilMs = this.windows.add(grant);
      this.locks?.save(grant.workerId, untilMs);
      this.log.floorIs(grant.floorMs);
    }
    const inUse = this.finalState ? [] : [...this.windows.workerIds, this.protocol.workerId];
    this.locks?.keepOnly(inUse, this.usedUntilMs());
    return grant !== undefined;
  }

  private report(): void {
    if (this.finalState) return;
    const { last } = this.store;
    const cause = this.failure ?? (last?.isSkewed ? reasonOf(clockSkew(last.skewMs)) : undefined);
    this.log.stateIs(this.leaseState(), this.workerId(), cause);
  }

  private usedUntilMs(): number {
    return this.settings.layout.startOf(this.sequence.tick + 1);
  }

  /** Says why it failed, if it did. That is no error, since the slot runs out anyway. */
  private giveBack(usedUntilMs: number): Promise<string | undefined> {
    this.locks?.keepOnly([], usedUntilMs);
    return new Promise((resolve) => {
      const cancel = this.timer(RELEASE_MS, () => resolve(`no reply in ${RELEASE_MS} ms`), true);
      const outcome = this.protocol.release(usedUntilMs).then(() => undefined, reasonOf);
      void outcome.then(resolve).finally(cancel);
    });
  }
}
