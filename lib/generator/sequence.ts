import { SnowflakeError } from '../format/error.js';
import { iso } from '../format/instant.js';
import type { Layout } from '../format/layout.js';
import { add, type Uint64, WORD } from '../format/uint64.js';

/**
 * Ticks that belong to one generator for one worker ID. Two windows of a worker ID never overlap,
 * and a sequence never leaves its window: that is why no ID comes twice.
 */
export interface Window {
  readonly workerId: number;
  readonly firstTick: number;
  /** From here on, the timestamp stops following the clock and moves only as ticks fill up. */
  readonly reserveTick: number;
  readonly lastTick: number;
  /** How far a timestamp from the reserve may lag the clock. */
  readonly graceMs: number;
}

/**
 * Gives the best window for a tick, and has recorded that window before it returns. In a dry run no
 * ID follows, so it records nothing.
 */
export type WindowSource = (tick: number, isDryRun: boolean) => Window;

/** How much of its window a sequence keeps at shutdown, and how long it may use that. */
const TAIL_MS = 20;
const TAIL_GRACE_MS = 60_000;

/** The last ID issued, and the step to the next. It never reads the clock itself. */
export class Sequence implements Uint64 {
  // Not 0, which V8 would store as a small integer, only to deoptimise when a word outgrows that.
  high = NaN;
  low = NaN;
  tick = -1;
  /** IDs that `tick` still has room for. */
  left = 0;
  /** The latest tick that the clock has shown. `tick` is ahead of it after borrowing. */
  clockTick = -1;

  private shard = 0;
  private random = (Math.random() * WORD) | 1;
  private clockFromMs = 0;
  private clockUntilMs = 0;
  private tickSize = 0;
  private issuedBeforeTick = 0;
  private tail: Window | undefined = undefined;

  constructor(
    readonly layout: Layout,
    private readonly datacenterId: number,
    private readonly windows: WindowSource,
  ) {}

  get issued(): number {
    return this.issuedBeforeTick + this.tickSize - this.left;
  }

  /** The first tick with room for another ID. */
  get openTick(): number {
    return this.left > 0 ? this.tick : this.tick + 1;
  }

  /** Skips the ticks up to `tick`, which others may have used when the clock showed `clockTick`. */
  startAfter(tick: number, clockTick: number): void {
    if (tick >= this.tick) {
      this.issuedBeforeTick = this.issued;
      this.tickSize = this.left = 0;
      this.tick = tick;
    }
    this.seeClock(Math.min(clockTick, tick));
  }

  /** Whether the clock has stayed within its tick and there is room: then nothing needs checking. */
  continuesAt(now: number): boolean {
    return now >= this.clockFromMs && now < this.clockUntilMs && this.left > 0;
  }

  /** Whether the clock has moved on to an unused tick: then no policy has anything to decide. */
  isPassedAt(now: number): boolean {
    return Number.isFinite(now) && now >= this.layout.startOf(this.tick + 1);
  }

  /** Takes `count` more IDs of the current tick. The last of them gets `shard`. */
  take(count: number, shard: number): void {
    this.left -= count;
    add(this, count * this.layout.sequenceStep + shard - this.shard);
    this.shard = shard;
  }

  /**
   * Takes the next ID, or throws and changes nothing. A new tick starts at a random number in its
   * lower half that leaves room for `wanted` IDs, or at 0 if the last one was busy.
   */
  advance(now: number, wanted: number, shard: number): void {
    const { layout } = this;
    const clockTick = layout.tickAt(now);
    const window = this.windowAt(clockTick, false);
    const tick = this.tickIn(window, clockTick);
    this.requireInside(window, tick, now);
    this.seeClock(clockTick);
    if (tick === this.tick) return this.take(1, shard);

    const issuedInTick = this.tickSize - this.left;
    const busy = issuedInTick * 2 > layout.idsPerTick;
    const startBelow = Math.min(layout.idsPerTick / 2, layout.idsPerTick - wanted);
    const start = busy || startBelow <= 0 ? 0 : Math.floor(this.nextRandom() * startBelow);
    this.issuedBeforeTick += issuedInTick;
    this.tick = tick;
    this.tickSize = layout.idsPerTick - start;
    this.left = this.tickSize - 1;
    this.shard = shard;
    layout.pack(this, tick, layout.nodeOf(this.datacenterId, window.workerId), start, shard);
  }

  /** Throws what {@link advance} would. */
  check(now: number): void {
    const clockTick = this.layout.tickAt(now);
    const window = this.windowAt(clockTick, true);
    this.requireInside(window, this.tickIn(window, clockTick), now);
  }

  /** Gives a function that takes back every ID from here on. None of them may have been used. */
  checkpoint(): () => void {
    const before = { ...this };
    return () => void Object.assign(this, before);
  }

  /**
   * Asks for no more windows, and keeps a few ticks of this one for work that is still draining.
   * Gives the time from which it will issue no timestamp. The caller records that.
   */
  keepTail(now: number): number {
    const { layout } = this;
    const clockTick = Number.isFinite(now) ? layout.tickAt(now) : this.tick;
    const window = this.windowAt(clockTick, true);
    const reserveTick = this.tickIn(window, clockTick);
    const wantedTick = reserveTick + Math.floor(TAIL_MS / layout.timeUnitMs);
    const lastTick = Math.min(wantedTick, window.lastTick);
    this.tail = { ...window, reserveTick, lastTick, graceMs: TAIL_GRACE_MS };
    return layout.startOf(Math.max(lastTick, this.tick) + 1);
  }

  /** Undoes {@link keepTail}, when its claim holds the worker ID again. */
  resume(): void {
    this.tail = undefined;
  }

  /** From 0 up to 1, by Marsaglia's xorshift. `Math.random()` would take a tenth of a call's time. */
  private nextRandom(): number {
    let bits = this.random;
    bits ^= bits << 13;
    bits ^= bits >>> 17;
    this.random = bits ^= bits << 5;
    return (bits >>> 0) / WORD;
  }

  private seeClock(clockTick: number): void {
    if (clockTick <= this.clockTick) return;
    this.clockTick = clockTick;
    this.clockFromMs = this.layout.startOf(clockTick);
    this.clockUntilMs = this.clockFromMs + this.layout.timeUnitMs;
  }

  private windowAt(clockTick: number, isDryRun: boolean): Window {
    return this.tail ?? this.windows(Math.max(clockTick, this.openTick), isDryRun);
  }

  private tickIn(window: Window, clockTick: number): number {
    return Math.max(Math.min(clockTick, window.reserveTick), window.firstTick, this.openTick);
  }

  private requireInside(window: Window, tick: number, now: number): void {
    const { layout } = this;
    if (tick > layout.lastTick) throw layoutExpired(layout);
    if (tick > window.lastTick || now - layout.startOf(tick + 1) > window.graceMs) {
      throw this.tail ? closed() : leaseExpired(window, tick);
    }
  }
}

export function closed(): SnowflakeError {
  return new SnowflakeError(
    'CLOSED',
    'This generator has shut down and given up its worker ID. Finish work before closing the app.',
  );
}

export function layoutExpired(layout: Layout): SnowflakeError {
  return new SnowflakeError(
    'LAYOUT_EXPIRED',
    `Layout ${layout.name} with epoch ${iso(layout.epoch)} ran out at ${iso(layout.lastMs)}. ` +
      'Check the clock, or move to a layout with more timestampBits.',
  );
}

function leaseExpired(window: Window, tick: number): SnowflakeError {
  const fault =
    tick > window.lastTick
      ? 'has no timestamps left. To make many IDs at once, await nextIdAsync(), which waits for a renewal'
      : `is over graceMs (${window.graceMs}) behind the clock`;
  return new SnowflakeError(
    'LEASE_EXPIRED',
    `The lease on worker ID ${window.workerId} ${fault}. IDs resume once the lease is renewed. ` +
      "If they do not, check the lease store and this host's clock.",
  );
}
