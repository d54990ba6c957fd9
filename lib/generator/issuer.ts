import { type ClockRules, delayMs, isBehind } from './clock-policy.js';
import { SnowflakeError } from '../format/error.js';
import type { Sequence } from './sequence.js';
import { DecimalFormatter } from './decimal-formatter.js';
import { Wait } from './wait.js';
import type { Uint64 } from '../format/uint64.js';

export interface IssueRules extends ClockRules {
  readonly clock: () => number;
  readonly sequenceStart: 'random' | 'zero';
}

/** Neighbouring IDs of one tick, by the words of the first. */
export interface Run extends Uint64 {
  readonly count: number;
}

interface Waiter {
  readonly resolve: (id: string) => void;
  readonly reject: (error: unknown) => void;
  /** The queue's `waitedMs` when this call joined it. */
  readonly joinedMs: number;
}

/** Drives a sequence by one registration's clock and rules, and does the waiting that they ask. */
export class Issuer {
  readonly speller: DecimalFormatter;
  clockSteps = 0;
  waits = 0;

  private readonly clock: () => number;
  private open = true;
  private behind = false;
  private queue: { readonly waiters: Waiter[]; readonly wait: Wait } | undefined;

  constructor(
    private readonly rules: IssueRules,
    private readonly sequence: Sequence,
  ) {
    this.clock = rules.clock;
    this.speller = new DecimalFormatter(sequence.layout.sequenceStep);
  }

  /** The next ID, in words that the following call overwrites. */
  next(): Uint64 {
    const now = this.clock();
    if (this.step(now, 1) > 0) this.block(new Wait(now), 1);
    return this.sequence;
  }

  /** The next ID, or a promise of it if there is anything to wait for. First come, first served. */
  nextOrPromise(): string | Promise<string> {
    if (!this.queue && this.step(this.clock(), 1) === 0) return this.speller.spell(this.sequence);
    return new Promise((resolve, reject) => this.enqueue(resolve, reject));
  }

  /** `count` IDs, all or none. */
  nextRuns(count: number): Run[] {
    const { sequence } = this;
    const before = { ...sequence };
    const wait = new Wait(NaN);
    const runs: Run[] = [];
    try {
      for (let wanted = count; wanted > 0;) {
        if (this.step(this.clock(), wanted) > 0) this.block(wait, wanted);
        const more = Math.min(wanted - 1, sequence.left);
        runs.push({ high: sequence.high, low: sequence.low, count: more + 1 });
        sequence.take(more);
        wanted -= more + 1;
      }
    } catch (error) {
      // Nothing else ran meanwhile and nothing was handed out, so the IDs can go back.
      Object.assign(sequence, before);
      throw error;
    }
    return runs;
  }

  /** What a call made now would throw, if anything. */
  fault(): SnowflakeError | undefined {
    try {
      const now = this.clock();
      this.delayAt(now, 0, 0);
      this.sequence.check(now);
      return undefined;
    } catch (error) {
      if (error instanceof SnowflakeError) return error;
      throw error;
    }
  }

  close(): void {
    this.open = false;
  }

  /** Takes one of `wanted` IDs and returns 0, or takes none and returns how long to wait. */
  private step(now: number, wanted: number, waitedMs = 0, stalledMs = 0): number {
    if (!this.open || !this.sequence.continuesAt(now)) {
      return this.stepChecked(now, wanted, waitedMs, stalledMs);
    }
    this.sequence.take(1);
    return 0;
  }

  private stepChecked(now: number, wanted: number, waitedMs: number, stalledMs: number): number {
    const delay = this.delayAt(now, waitedMs, stalledMs);
    if (delay > 0) return delay;
    // A random start lies in the lower half, and leaves room for a batch that can fit the tick.
    const { idsPerTick } = this.sequence.layout;
    const startBelow = Math.min(idsPerTick / 2, Math.max(idsPerTick - wanted, 0));
    this.sequence.advance(now, this.rules.sequenceStart === 'random' ? startBelow : 0);
    return 0;
  }

  private delayAt(now: number, waitedMs: number, stalledMs: number): number {
    if (!this.open) {
      throw new SnowflakeError(
        'CLOSED',
        'This generator has shut down and given up its worker ID. Finish work before closing the app.',
      );
    }
    const behind = isBehind(this.sequence, now);
    if (behind && !this.behind) this.clockSteps++;
    this.behind = behind;
    return delayMs(this.rules, this.sequence, now, waitedMs, stalledMs);
  }

  private block(wait: Wait, wanted: number): void {
    this.waits++;
    for (;;) {
      const now = this.clock();
      const delay = this.step(now, wanted, wait.waitedMs, wait.stalledAt(now));
      if (delay === 0) return;
      wait.block(delay);
    }
  }

  private enqueue(resolve: Waiter['resolve'], reject: Waiter['reject']): void {
    this.waits++;
    const { waiters, wait } = (this.queue ??= { waiters: [], wait: new Wait(NaN) });
    waiters.push({ resolve, reject, joinedMs: wait.waitedMs });
    if (waiters.length === 1) void this.serve(waiters, wait);
  }

  /** One timer serves the whole queue, however long it is. */
  private async serve(waiters: Waiter[], wait: Wait): Promise<void> {
    for (let served = 0; served < waiters.length;) {
      const { resolve, reject, joinedMs } = waiters[served];
      try {
        const now = this.clock();
        const delay = this.step(now, 1, wait.waitedMs - joinedMs, wait.stalledAt(now));
        if (delay > 0) {
          // Dropped now, so that a queue that never empties does not grow without end.
          waiters.splice(0, served);
          served = 0;
          await wait.pause(delay);
          continue;
        }
        resolve(this.speller.spell(this.sequence));
      } catch (error) {
        reject(error);
      }
      served++;
    }
    this.queue = undefined;
  }
}
