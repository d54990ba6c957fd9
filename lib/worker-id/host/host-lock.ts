import { setTimeout } from 'node:timers';
import type { GeneratorSettings } from '../../generator/generator.js';
import type { Log } from '../../options/types.js';
import { type KernelLock, tryKernelLock } from './kernel-lock.js';
import { SavedTimestamp } from './saved-timestamp.js';
import { hostState, namesOf } from './state.js';
import { skipsLock } from './test-runners.js';

// Taken at load, before a test runner's fake timers can replace it.
const startTimer = setTimeout;

/** A tail further ahead than this comes from a wrong clock, and the lock does not wait for it. */
const LONGEST_TAIL_MS = 60_000;

/** Tries once to lock a worker ID on this host, and gives `undefined` if it is in use. */
export async function lockOnHost(
  settings: GeneratorSettings,
  workerId: number,
  log?: Log,
): Promise<HostLock | undefined> {
  const name = namesOf(settings, workerId).lock;
  const timestamp = new SavedTimestamp(settings, workerId, log);
  if (skipsLock(settings)) return new HostLock(name, undefined, timestamp, settings);

  // Another signature is another ID space, so within a process it shares the kernel's lock.
  const ours = [...hostState.locks].filter((lock) => lock.name === name);
  if (ours.some((lock) => lock.excludes(settings))) return undefined;
  const kernelLock = ours[0]?.kernelLock ?? (await tryKernelLock(name));
  if (!kernelLock) return undefined;
  const lock = new HostLock(name, kernelLock, timestamp, settings);
  hostState.locks.add(lock);
  return lock;
}

/** The sole use of a worker ID on this host, and with it the right to save its timestamp. */
export class HostLock {
  private isInUse = true;

  constructor(
    readonly name: string,
    readonly kernelLock: KernelLock | undefined,
    readonly timestamp: SavedTimestamp,
    private readonly settings: GeneratorSettings,
  ) {}

  /** Earlier users of the worker ID on this host issued no timestamp from here on. */
  get fromMs(): number {
    return this.timestamp.read()?.untilMs ?? 0;
  }

  excludes({ layout }: GeneratorSettings): boolean {
    return this.isInUse && layout.signature === this.settings.layout.signature;
  }

  isHeld(): boolean {
    return this.isInUse && (this.kernelLock?.isHeld() ?? true);
  }

  /**
   * Saves `untilMs` as the end of this use. Other processes may be unable to read that, so they are
   * kept out until the clock has passed it. This process remembers it, and can lock again at once.
   */
  unlock(untilMs?: number): void {
    if (untilMs !== undefined && this.isHeld()) this.timestamp.save(untilMs);
    this.timestamp.close();
    this.isInUse = false;
    const aheadMs = untilMs === undefined ? 0 : untilMs - this.settings.clock();
    // A timer can fire a millisecond early.
    if (aheadMs > 0) startTimer(() => this.leave(), Math.min(aheadMs + 1, LONGEST_TAIL_MS)).unref();
    else this.leave();
  }

  private leave(): void {
    const { locks } = hostState;
    if (!locks.delete(this)) return;
    if (![...locks].some((lock) => lock.kernelLock === this.kernelLock)) this.kernelLock?.unlock();
  }
}
