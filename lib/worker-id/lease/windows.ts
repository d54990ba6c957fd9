import type { GeneratorSettings } from '../../generator/generator.js';
import { Sequence, type Window } from '../../generator/sequence.js';
import type { Grant } from './protocol.js';
import { type LeaseTerms, stepMs } from './terms.js';

/** Stands in until the first grant. It has no ticks. */
const NO_WINDOW: Window = { workerId: -1, firstTick: 0, reserveTick: -1, lastTick: -1, graceMs: 0 };

/** Turns a lease's grants into the windows that its sequence runs in. */
export class LeaseWindows {
  readonly sequence: Sequence;
  /** The newest window, and the one to stay in until that can be used. */
  private latest = NO_WINDOW;
  private earlier = NO_WINDOW;
  /** How far ahead of the clock a window may start. */
  private readonly leadMs: number;

  constructor(
    private readonly settings: GeneratorSettings,
    private readonly terms: LeaseTerms,
  ) {
    const { layout, datacenterId, onClockBackwards, onSequenceExhausted } = settings;
    const borrows = onClockBackwards === 'borrow-future' && onSequenceExhausted !== 'throw';
    this.leadMs = borrows ? settings.maxDriftMs : 0;
    this.sequence = new Sequence(layout, datacenterId, (tick) => this.windowFor(tick));
  }

  /** The worker IDs that IDs may still be issued under. */
  get workerIds(): number[] {
    return [this.inUse().workerId, this.latest.workerId];
  }

  /** Gives the time from which this grant allows no timestamp. */
  add({ workerId, fromMs, untilMs }: Grant): number {
    const { layout, clock } = this.settings;
    const { ttlMs, graceMs } = this.terms;
    const firstTick = Math.max(layout.tickAt(fromMs - 1) + 1, 0);
    // By this host's clock too, so that a floor holds even if the store's clock is set back.
    const endMs = Math.min(untilMs, clock() + ttlMs);
    const lastTick = layout.tickAt(endMs) - 1;
    if (workerId !== this.latest.workerId || firstTick !== this.latest.firstTick) {
      this.earlier = this.inUse();
    } else if (lastTick <= this.latest.lastTick) return endMs;
    const reserveTick = layout.tickAt(endMs - ttlMs / 3);
    this.latest = { workerId, firstTick, reserveTick, lastTick, graceMs };
    return endMs;
  }

  /** How long until the latest window is long enough and near enough to use, if renewals go on. */
  readyInMs(): number {
    const { layout, clock } = this.settings;
    const aheadMs = layout.startOf(this.latest.firstTick) - clock();
    return Math.max(this.shortByMs(), aheadMs - this.leadMs);
  }

  /** Puts the sequence at its first window, so that the clock policy sees how far ahead that is. */
  start(): void {
    const clockTick = this.settings.layout.tickAt(this.settings.clock());
    const { firstTick } = (this.earlier = this.latest);
    if (firstTick > clockTick) this.sequence.startAfter(firstTick - 1, clockTick);
  }

  inUse(now = this.settings.clock()): Window {
    return this.windowFor(Math.max(this.settings.layout.tickAt(now), this.sequence.openTick));
  }

  /** Whether the next ID would have a timestamp behind the clock. */
  lags(now: number): boolean {
    return this.settings.layout.tickAt(now) > this.inUse(now).reserveTick;
  }

  isUsedUp(now: number): boolean {
    return this.sequence.openTick > this.inUse(now).lastTick;
  }

  /** Whether the unused timestamps might not last until the next renewal, as in a first window. */
  isRunningOut(): boolean {
    const { firstTick, lastTick } = this.latest;
    const ticks = lastTick + 1 - Math.max(firstTick, this.sequence.openTick);
    return ticks * this.settings.layout.timeUnitMs < this.terms.ttlMs / 4;
  }

  /** Moves on when the latest window begins. It borrows from it sooner only to keep from lagging. */
  private windowFor(tick: number): Window {
    const { latest, earlier } = this;
    if (this.shortByMs() > 0) return earlier;
    if (tick >= latest.firstTick) return latest;
    return tick > earlier.reserveTick && this.readyInMs() <= 0 ? latest : earlier;
  }

  private shortByMs(): number {
    const { firstTick, lastTick } = this.latest;
    return stepMs(this.terms) - (lastTick + 1 - firstTick) * this.settings.layout.timeUnitMs;
  }
}
