import type { GeneratorSettings } from '../../generator/generator.js';
import { type HostLock, lockOnHost } from '../host/host-lock.js';

interface Held {
  readonly lock: HostLock;
  /** The saved timestamp when the lock was taken. */
  readonly fromMs: number;
  savedMs: number;
}

/** Keeps a lease's worker IDs from processes on this host that have the same IDs and no lease. */
export class HostLocks {
  private readonly held = new Map<number, Held>();

  constructor(private readonly settings: GeneratorSettings) {}

  /** Gives the worker ID's saved timestamp, or `undefined` if another process has the lock. */
  async take(workerId: number): Promise<number | undefined> {
    if (!this.held.has(workerId)) {
      const lock = await lockOnHost(this.settings, workerId);
      if (!lock) return undefined;
      const { fromMs } = lock;
      this.held.set(workerId, { lock, fromMs, savedMs: fromMs });
    }
    return this.held.get(workerId)!.fromMs;
  }

  /** Saves the end of a window before it is used, in case this process is killed. */
  save(workerId: number, untilMs: number): void {
    const held = this.held.get(workerId);
    if (held && untilMs > held.savedMs) held.lock.timestamp.save((held.savedMs = untilMs));
  }

  /** Unlocks all others, and saves `usedUntilMs` for them. */
  keepOnly(workerIds: readonly (number | undefined)[], usedUntilMs: number): void {
    for (const [workerId, { lock, fromMs }] of this.held) {
      if (workerIds.includes(workerId)) continue;
      this.held.delete(workerId);
      lock.unlock(Math.max(usedUntilMs, fromMs));
    }
  }
}
