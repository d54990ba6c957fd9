import type { GeneratorSettings } from '../../generator/generator.js';
import { type HostLock, lockOnHost } from '../host/host-lock.js';

/** Keeps a lease's worker IDs from processes on this host that have the same IDs and no lease. */
export class HostLocks {
  private readonly locks = new Map<number, HostLock>();

  constructor(private readonly settings: GeneratorSettings) {}

  /** Gives the worker ID's saved timestamp, or `undefined` if another process has the lock. */
  async take(workerId: number): Promise<number | undefined> {
    const lock = this.locks.get(workerId) ?? (await lockOnHost(this.settings, workerId));
    if (lock) this.locks.set(workerId, lock);
    return lock?.fromMs;
  }

  /** Unlocks all others, and saves `usedUntilMs` for them. */
  keepOnly(workerIds: readonly (number | undefined)[], usedUntilMs: number): void {
    for (const [workerId, lock] of this.locks) {
      if (workerIds.includes(workerId)) continue;
      this.locks.delete(workerId);
      lock.unlock(Math.max(usedUntilMs, lock.fromMs));
    }
  }
}
