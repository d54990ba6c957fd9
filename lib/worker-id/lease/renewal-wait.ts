import { type LeaseTerms, stepMs } from './terms.js';
import { every, type Timer } from './timer.js';
import type { LeaseWindows } from './windows.js';

/** The longest that a caller waits for a renewal. */
const WAIT_MS = 2000;
/** After a freeze, the first tries often meet dead connections, so they follow each other closely. */
const RETRY_MS = 100;

/**
 * Lets callers wait for a renewal when the window has no good timestamp for them. That helps after
 * a freeze or a burst, but not in an outage. Only time spent awake tells the two apart.
 */
export class RenewalWait {
  private awakeMs = Infinity;
  /** How long the process has been awake and without the renewal that it asked for. */
  private unansweredMs = 0;
  private isFutile = false;
  private wait: { readonly promise: Promise<void>; readonly end: () => void } | undefined;

  constructor(
    private readonly windows: LeaseWindows,
    private readonly clock: () => number,
    private readonly terms: LeaseTerms,
    private readonly timer: Timer,
    private readonly renew: () => void,
  ) {}

  get hasWaiters(): boolean {
    return this.wait !== undefined;
  }

  pending(): Promise<void> | undefined {
    const now = this.clock();
    if (!this.isNeeded(now)) return undefined;
    this.noticeFreeze(now);
    return this.isFutile ? undefined : (this.wait ??= this.begin()).promise;
  }

  /** Call this at every step. */
  step(isUnanswered: boolean): void {
    const now = this.clock();
    const wasAwake = now - this.awakeMs < 2 * stepMs(this.terms);
    this.noticeFreeze(now);
    this.awakeMs = now;
    if (isUnanswered && wasAwake) this.unansweredMs += stepMs(this.terms);
    if (this.isSlow()) this.isFutile = true;
  }

  renewed(): void {
    if (!this.isNeeded(this.clock())) {
      this.isFutile = this.isSlow();
      this.end();
    }
    this.unansweredMs = 0;
  }

  end(): void {
    this.wait?.end();
    this.wait = undefined;
  }

  private isNeeded(now: number): boolean {
    return this.windows.lags(now) || this.windows.isUsedUp(now);
  }

  private isSlow(): boolean {
    return this.unansweredMs >= Math.min(WAIT_MS, this.terms.ttlMs / 2);
  }

  /** What was known of the store before a long freeze no longer counts. */
  private noticeFreeze(now: number): void {
    if (now - this.awakeMs <= this.terms.ttlMs / 2) return;
    this.awakeMs = now;
    this.unansweredMs = 0;
    this.isFutile = false;
  }

  private begin(): NonNullable<RenewalWait['wait']> {
    // A burst gains only as much as the store's clock has moved, so it waits for the next step.
    const hurry = (): void => void (this.windows.lags(this.clock()) && this.renew());
    const giveUp = (): void => {
      this.isFutile = true;
      this.end();
    };
    const stops = [every(this.timer, RETRY_MS, hurry, true), this.timer(WAIT_MS, giveUp, true)];
    const promise = new Promise<void>((resolve) => stops.push(resolve));
    hurry();
    return { promise, end: () => stops.forEach((stop) => stop()) };
  }
}
