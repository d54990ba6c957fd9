import { SnowflakeError } from '../format/error.js';
import { iso } from '../format/instant.js';
import type { Layout } from '../format/layout.js';
import { add, type Uint64 } from '../format/uint64.js';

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

/** Gives the best window for a tick. It has recorded that window before it returns. */
export type Grantor = (tick: number) => Window;

/** The last ID issued, in its words, and the step to the next. It never reads the clock itself. */
export class Sequence implements Uint64 {
  // Not 0, which V8 would store as a small integer, only to deoptimise when a word outgrows that.
  high = NaN;
  low = NaN;
  tick = -1;
  /** IDs that `tick` still has room for. */
  left = 0;
  /** The latest tick that the clock has shown. `tick` is ahead of it after borrowing. */
  clockTick = -1;

  private clockFromMs = 0;
  private clockUntilMs = 0;
  private tickSize = 0;
  private issuedBeforeTick = 0;

  constructor(
    readonly layout: Layout,
    private readonly datacenterId: number,
    private readonly grantor: Grantor,
  ) {}

  get issued(): number {
    return this.issuedBeforeTick + this.tickSize - this.left;
  }

  /** The first tick with room for another ID. */
  get openTick(): number {
    return this.left > 0 ? this.tick : this.tick + 1;
  }

  /** Whether the clock has stayed within its tick and there is room: then nothing needs checking. */
  continuesAt(now: number): boolean {
    return now >= this.clockFromMs && now < this.clockUntilMs && this.left > 0;
  }

  /** Takes `count` more IDs of the current tick. */
  take(count: number): void {
    this.left -= count;
    add(this, count * this.layout.sequenceStep);
  }

  /**
   * Takes the next ID, or throws and changes nothing. A new tick starts at a random number below
   * `startBelow`, unless the last one was busy.
   */
  advance(now: number, startBelow: number): void {
    const { layout } = this;
    const clockTick = layout.tickAt(now);
    const window = this.grantor(Math.max(clockTick, this.openTick));
    const tick = this.tickIn(window, clockTick, now);

    if (clockTick > this.clockTick) {
      this.clockTick = clockTick;
      this.clockFromMs = layout.startOf(clockTick);
      this.clockUntilMs = this.clockFromMs + layout.timeUnitMs;
    }
    if (tick === this.tick) return this.take(1);

    const issuedInTick = this.tickSize - this.left;
    const busy = issuedInTick * 2 > layout.idsPerTick;
    const start = busy ? 0 : Math.floor(Math.random() * startBelow);
    this.issuedBeforeTick += issuedInTick;
    this.tick = tick;
    this.tickSize = layout.idsPerTick - start;
    this.left = this.tickSize - 1;
    layout.pack(this, tick, layout.nodeOf(this.datacenterId, window.workerId), start);
  }

  /** Throws what {@link advance} would. */
  check(now: number): void {
    const clockTick = this.layout.tickAt(now);
    this.tickIn(this.grantor(Math.max(clockTick, this.openTick)), clockTick, now);
  }

  private tickIn(window: Window, clockTick: number, now: number): number {
    const { layout } = this;
    const tick = Math.max(Math.min(clockTick, window.reserveTick), window.firstTick, this.openTick);
    if (tick > layout.lastTick) throw layoutExpired(layout);
    if (tick > window.lastTick) throw leaseExpired(window, 'has no timestamps left');
    if (now - layout.startOf(tick + 1) > window.graceMs) {
      throw leaseExpired(window, `is over graceMs (${window.graceMs}) behind the clock`);
    }
    return tick;
  }
}

export function layoutExpired(layout: Layout): SnowflakeError {
  return new SnowflakeError(
    'LAYOUT_EXPIRED',
    `Layout ${layout.name} with epoch ${iso(layout.epoch)} ran out at ${iso(layout.lastMs)}. ` +
      'Check the clock, or move to a layout with more timestampBits.',
  );
}

function leaseExpired(window: Window, fault: string): SnowflakeError {
  return new SnowflakeError(
    'LEASE_EXPIRED',
    `The lease on worker ID ${window.workerId} ${fault}. IDs resume once it is renewed: ` +
      "check the lease store and this host's clock.",
  );
}
