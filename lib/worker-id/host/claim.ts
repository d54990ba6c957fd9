import { backwardsLimit } from '../../generator/clock-policy.js';
import { SnowflakeError } from '../../format/error.js';
import type { GeneratorSettings } from '../../generator/generator.js';
import { iso } from '../../format/instant.js';
import { Sequence, type Window } from '../../generator/sequence.js';
import { sleep } from '../../generator/wait.js';
import type { Log } from '../../options/types.js';
import { type Mark, MarkFile } from './saved-timestamp.js';

/** How far ahead of use a mark is written: one write a second, and at most this wait at boot. */
const LEAD_MS = 1000;

/** One process's use of a locked worker ID: it starts above the last holder, and keeps the mark. */
export class Tenancy {
  readonly sequence: Sequence;
  private readonly window: { -readonly [Key in keyof Window]: number };
  private markFile: MarkFile | undefined;
  private warned = false;

  /** Without a call of {@link inherit}, it knows of no earlier holder and leaves no mark. */
  constructor(
    private readonly settings: GeneratorSettings,
    readonly workerId: number,
    private readonly log: Log,
  ) {
    this.window = {
      workerId,
      firstTick: 0,
      reserveTick: Infinity,
      lastTick: Infinity,
      graceMs: Infinity,
    };
    this.sequence = new Sequence(settings.layout, settings.datacenterId, (tick) =>
      tick > this.window.lastTick ? this.extend(tick) : this.window,
    );
  }

  /** Starts above the last holder. Throws if the clock policy cannot bear how far ahead that is. */
  async inherit(markPath: string | undefined): Promise<void> {
    const { layout, clock } = this.settings;
    const now = clock();
    const markFile = markPath === undefined ? undefined : new MarkFile(markPath);
    const mark = markFile?.read();
    // A holder that left no mark here (another user, a read-only disk) may have used this very tick.
    const unmarkedTick = layout.timeUnitMs <= LEAD_MS ? layout.tickAt(now) : -1;
    const firstTick = Math.max(unmarkedTick + 1, mark ? layout.tickAt(mark.untilMs) : 0);
    const waitMs = this.waitAtBoot(layout.startOf(firstTick) - now, mark, now);
    if (waitMs === undefined) throw this.markAhead(markPath, layout.startOf(firstTick), now);

    this.markFile = markFile;
    this.window.firstTick = firstTick;
    this.window.lastTick = firstTick - 1;
    this.sequence.startAfter(firstTick - 1, layout.tickAt(Math.max(mark?.clockMs ?? now, now)));
    if (!markFile) this.warnUnmarked();
    // A timer can fire a little early, so look again, but only twice: the clock may be frozen.
    for (let tries = 0; tries < 3 && clock() < now + waitMs; tries++) {
      await sleep(Math.min(now + waitMs - clock(), waitMs));
    }
  }

  /** Lowers the mark to the last tick used, so that the next start need not wait. */
  end(): void {
    if (this.markFile && this.window.lastTick >= this.window.firstTick)
      this.mark(this.sequence.tick);
    this.markFile?.close();
  }

  private waitAtBoot(aheadMs: number, mark: Mark | undefined, now: number): number | undefined {
    const { layout, onClockBackwards, maxWaitMs, maxDriftMs } = this.settings;
    const leadMs = LEAD_MS + layout.timeUnitMs;
    if (aheadMs > maxDriftMs + leadMs) return undefined;
    if (onClockBackwards === 'borrow-future') return Math.min(aheadMs, leadMs);
    const steppedBackMs = aheadMs > 0 && mark ? mark.clockMs - now : 0;
    return steppedBackMs > (onClockBackwards === 'wait' ? maxWaitMs : 0) ? undefined : aheadMs;
  }

  /** The lock is held, so the window can grow on the spot, however long the process was paused. */
  private extend(tick: number): Window {
    const lastTick = tick + Math.floor(LEAD_MS / this.settings.layout.timeUnitMs);
    this.mark(lastTick);
    this.window.lastTick = lastTick;
    return this.window;
  }

  private mark(lastTick: number): void {
    const { layout, clock } = this.settings;
    const mark = { untilMs: layout.startOf(lastTick + 1), clockMs: clock() };
    if (!this.markFile?.write(mark)) this.warnUnmarked();
  }

  private warnUnmarked(): void {
    if (this.warned) return;
    this.warned = true;
    this.log.warn(
      `Worker ID ${this.workerId} is locked, but its last timestamp cannot be saved, so a restart ` +
        'will not notice a clock that was set back. Point XDG_STATE_HOME at a writable folder.',
    );
  }

  private markAhead(markPath: string | undefined, untilMs: number, now: number): SnowflakeError {
    return new SnowflakeError(
      'CLOCK_BACKWARDS',
      `Worker ID ${this.workerId} was used on this host up to ${iso(untilMs)}, but the clock reads ` +
        `${iso(now)}, and ${backwardsLimit(this.settings)}. Correct the clock or wait. If it was ` +
        `wrong then and is right now, delete ${markPath}.`,
    );
  }
}
