import { SnowflakeError } from '../../format/error.js';
import type { Claim } from '../../generator/claim.js';
import { isBehind } from '../../generator/clock-policy.js';
import type { GeneratorSettings } from '../../generator/generator.js';
import { closed, Sequence, type Window } from '../../generator/sequence.js';
import type { HostLock } from './host-lock.js';
import { LEAD_MS, type Start } from './start.js';
import { hasTestClock } from './test-runners.js';

/**
 * A locked worker ID and its sequence, which this process's generators share. It saves the end of
 * each window before the sequence uses that window.
 */
export class HostClaim implements Claim {
  readonly sequence: Sequence;
  private readonly isTest: boolean;
  private window: Window;
  private users = 1;
  private isDraining = false;
  /** The clock's last reading that an ID or the boot relied on, less the monotonic time then. */
  private clockOffsetMs: number;

  constructor(
    private readonly settings: GeneratorSettings,
    workerId: number,
    private lock: HostLock,
    { firstTick, clockTick }: Start,
  ) {
    const lastTick = firstTick - 1;
    this.window = hostWindow(workerId, firstTick, lastTick);
    this.sequence = new Sequence(settings.layout, settings.datacenterId, (tick, isDryRun) =>
      // A dry run gets a whole window, so that a tail is not cut short at the end of this one.
      isDryRun || tick > this.window.lastTick ? this.extend(tick, isDryRun) : this.window,
    );
    this.sequence.startAfter(lastTick, clockTick);
    this.isTest = hasTestClock(settings);
    this.clockOffsetMs = settings.clock() - performance.now();
    lock.timestamp.prepare();
  }

  get isOpen(): boolean {
    return this.users > 0;
  }

  workerId(): number {
    return this.window.workerId;
  }

  /** Whether another generator with the same signature and clock can go on with this sequence. */
  suits({ layout, clock }: GeneratorSettings): boolean {
    if (!layout.equals(this.sequence.layout)) return false;
    // A test that set its clock back expects IDs of that time.
    return this.isTest ? !isBehind(this.sequence, clock()) : this.isOpen;
  }

  join(): this {
    this.users++;
    return this;
  }

  /**
   * Goes on after the last ID of a test's closed app, in the same tick if its clock stands still.
   * Its window is emptied, so that the next ID saves a new one.
   */
  reopen(lock: HostLock): this {
    this.lock = lock;
    this.window = this.windowUpTo(this.sequence.tick - 1);
    this.sequence.resume();
    return this.join();
  }

  async release(isDraining = false): Promise<void> {
    this.isDraining ||= isDraining;
    if (--this.users > 0) return;
    this.lock.unlock(this.lock.isHeld() ? this.end() : undefined);
  }

  /** The time from which the sequence issues nothing, if it has issued or may still issue an ID. */
  private end(): number | undefined {
    const { sequence } = this;
    const { layout, maxDriftMs } = this.settings;
    const now = this.trustedNow();
    const hasIssued = sequence.issued > 0;
    // The clock was wrong at boot, and has been corrected. A tail would only stop the next boot.
    if (!hasIssued && layout.startOf(sequence.tick) - now > maxDriftMs) return undefined;
    if (this.isDraining) return sequence.keepTail(now);
    return hasIssued ? layout.startOf(sequence.tick + 1) : undefined;
  }

  /** The clock, without a jump ahead that no ID has followed. Saving that could stop the next boot. */
  private trustedNow(): number {
    const now = this.settings.clock();
    return this.isTest ? now : Math.min(now, this.clockOffsetMs + performance.now() + LEAD_MS);
  }

  /** The lock is held, so the window can grow on the spot, however long the process was paused. */
  private extend(tick: number, isDryRun: boolean): Window {
    if (!this.lock.isHeld()) throw this.isOpen ? lockLost(this.workerId()) : closed();
    const { layout, clock } = this.settings;
    const window = this.windowUpTo(tick + Math.floor(LEAD_MS / layout.timeUnitMs));
    if (isDryRun) return window;
    this.lock.timestamp.save(layout.startOf(window.lastTick + 1));
    this.clockOffsetMs = clock() - performance.now();
    return (this.window = window);
  }

  private windowUpTo(lastTick: number): Window {
    return hostWindow(this.window.workerId, this.window.firstTick, lastTick);
  }
}

/** One literal and no spread, so that V8 sees one shape. Several would slow every new tick by half. */
function hostWindow(workerId: number, firstTick: number, lastTick: number): Window {
  return { workerId, firstTick, reserveTick: Infinity, lastTick, graceMs: Infinity };
}

function lockLost(workerId: number): SnowflakeError {
  return new SnowflakeError(
    'WORKER_ID_TAKEN',
    `The lock files of worker ID ${workerId} were deleted, and another process on this host has ` +
      'taken it. Restart this process.',
  );
}
