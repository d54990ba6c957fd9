import type { LeaseStore, LeaseSnapshot } from './store.js';
import type { Timer } from './timer.js';

/** Drivers queue commands while a server is away, some for ever. */
const TIMEOUT_MS = 2000;

/** A store whose every call ends in time, and that notes how far its clock is from this host's. */
export class Link implements LeaseStore {
  /** How far this host was ahead of the store at the last read, at the least. Negative if behind. */
  skewMs = 0;

  constructor(
    private readonly store: LeaseStore,
    private readonly clock: () => number,
    private readonly timer: Timer,
  ) {}

  async read(...args: Parameters<LeaseStore['read']>): Promise<LeaseSnapshot> {
    const sentMs = this.clock();
    const snapshot = await this.inTime(this.store.read(...args));
    const { nowMs } = snapshot;
    this.skewMs = Math.max(sentMs - nowMs, 0) + Math.min(this.clock() - nowMs, 0);
    return snapshot;
  }

  swap(...args: Parameters<LeaseStore['swap']>): Promise<void> {
    return this.inTime(this.store.swap(...args));
  }

  private inTime<Result>(call: Promise<Result>): Promise<Result> {
    return new Promise((resolve, reject) => {
      const late = (): void => reject(new Error(`no reply in ${TIMEOUT_MS} ms`));
      void call.then(resolve, reject).finally(this.timer(TIMEOUT_MS, late, true));
    });
  }
}
