import { SnowflakeError } from '../format/error.js';
import { ShardChooser, type SnowflakeShardOptions } from '../format/shard.js';
import type { Uint64 } from '../format/uint64.js';
import type { Claim } from './claim.js';
import { delayMs, isBehind } from './clock-policy.js';
import { DecimalFormatter } from './decimal-formatter.js';
import type { GeneratorSettings } from './generator.js';
import { closed, type Sequence } from './sequence.js';
import { Wait } from './wait.js';
import { WaitQueue } from './wait-queue.js';

type Options = SnowflakeShardOptions | undefined;

/** Neighbouring IDs of one tick and one shard: the first of them, and how many there are. */
export interface Run extends Uint64 {
  readonly count: number;
}

/** Drives a sequence by one generator's clock and policies, and does the waiting that they ask. */
export class Issuer {
  readonly formatter: DecimalFormatter;
  readonly startedMs: number;

  private readonly clock: () => number;
  private readonly sequence: Sequence;
  private readonly shards: ShardChooser;
  private readonly queue: WaitQueue;
  private readonly isRandom: boolean;
  /** The sequence may be older than this generator. */
  private readonly issuedAtBoot: number;
  private clockSteps = 0;
  private waits = 0;
  private open = true;
  private behind = false;
  private released: Promise<void> | undefined = undefined;

  constructor(
    readonly settings: GeneratorSettings,
    readonly claim: Claim,
  ) {
    this.clock = settings.clock;
    this.startedMs = this.clock();
    this.sequence = claim.sequence;
    this.issuedAtBoot = claim.sequence.issued;
    this.isRandom = settings.sequenceStart === 'random';
    this.shards = new ShardChooser(
      settings.layout,
      this.isRandom ? (Math.random() * 2 ** 32) | 0 : 0,
    );
    this.formatter = new DecimalFormatter(settings.layout.sequenceStep);
    this.queue = new WaitQueue(
      (shard, waitedMs, wait) => {
        const now = this.clock();
        const delay = this.step(now, 1, shard, waitedMs, wait.stalledAt(now));
        return delay > 0 ? delay : this.formatter.format(this.sequence);
      },
      () => this.pendingRenewal(),
    );
  }

  /** The next ID, in an object that the following call overwrites. */
  next(options: Options): Uint64 {
    const shard = this.shards.next(options);
    const now = this.clock();
    if (this.step(now, 1, shard, 0, 0) > 0) this.block(new Wait(now), 1, shard);
    return this.sequence;
  }

  /** The next ID, or a promise of it if there is anything to wait for. First come, first served. */
  nextOrPromise(options: Options): string | Promise<string> {
    const shard = this.shards.next(options);
    if (this.isFree() && this.step(this.clock(), 1, shard, 0, 0) === 0) {
      return this.formatter.format(this.sequence);
    }
    this.waits++;
    return this.queue.join(shard);
  }

  /** `count` IDs, all or none. */
  nextRuns(count: number, options: Options): Run[] {
    const { sequence } = this;
    const isSpread = sequence.layout.shardBits > 0 && options?.shardKey === undefined;
    const takeBack = sequence.checkpoint();
    const wait = new Wait(NaN);
    const runs: Run[] = [];
    try {
      for (let wanted = count; wanted > 0;) {
        const shard = this.shards.next(options);
        if (this.step(this.clock(), wanted, shard, 0, 0) > 0) this.block(wait, wanted, shard);
        const more = isSpread ? 0 : Math.min(wanted - 1, sequence.left);
        runs.push({ high: sequence.high, low: sequence.low, count: more + 1 });
        sequence.take(more, shard);
        wanted -= more + 1;
      }
    } catch (error) {
      // Nothing else ran meanwhile and nothing was handed out, so the IDs can go back.
      takeBack();
      throw error;
    }
    return runs;
  }

  /** Whether {@link next} would block now, jump the queue, or miss a renewal. */
  mustWait(): boolean {
    if (!this.isFree()) return true;
    const now = this.clock();
    return !this.sequence.continuesAt(now) && this.delayAt(now, 0, 0) > 0;
  }

  pendingRenewal(): Promise<void> | undefined {
    return this.released ? undefined : this.claim.pendingRenewal?.();
  }

  /** What a call made now would throw, if anything. The tail after shutdown does not count. */
  nextError(): SnowflakeError | undefined {
    if (this.released) return closed();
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

  counters(): { issued: number; clockSteps: number; waits: number } {
    const { clockSteps, waits } = this;
    return { issued: this.sequence.issued - this.issuedAtBoot, clockSteps, waits };
  }

  /** Gives the worker ID back. Calls go on while the sequence's tail lasts. */
  release(): Promise<void> {
    return (this.released ??= this.claim.release(this.open));
  }

  /** Gives the worker ID back, and refuses every later call. */
  close(): Promise<void> {
    this.open = false;
    return this.release();
  }

  private isFree(): boolean {
    return this.queue.isEmpty && !this.pendingRenewal();
  }

  /** Takes one of `wanted` IDs and returns 0, or takes none and returns how long to wait. */
  private step(
    now: number,
    wanted: number,
    shard: number,
    waitedMs: number,
    stalledMs: number,
  ): number {
    const { sequence } = this;
    if (this.open && sequence.continuesAt(now)) {
      sequence.take(1, shard);
      return 0;
    }
    if (this.open && sequence.isPassedAt(now)) {
      this.behind = false;
    } else {
      const delay = this.delayAt(now, waitedMs, stalledMs);
      if (delay > 0) return delay;
    }
    sequence.advance(now, this.isRandom ? wanted : Infinity, shard);
    return 0;
  }

  private delayAt(now: number, waitedMs: number, stalledMs: number): number {
    if (!this.open) throw closed();
    const behind = isBehind(this.sequence, now);
    if (behind && !this.behind) this.clockSteps++;
    this.behind = behind;
    return delayMs(this.settings, this.sequence, now, waitedMs, stalledMs);
  }

  private block(wait: Wait, wanted: number, shard: number): void {
    this.waits++;
    for (;;) {
      const now = this.clock();
      const delay = this.step(now, wanted, shard, wait.waitedMs, wait.stalledAt(now));
      if (delay === 0) return;
      wait.block(delay);
    }
  }
}
