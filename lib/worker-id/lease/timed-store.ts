import { SnowflakeError } from '../../format/error.js';
import { MAX_SKEW_MS } from './errors.js';
import type { Placement } from './placement.js';
import type { LeaseSnapshot, LeaseStore } from './store.js';
import { every, type Timer } from './timer.js';

/** A snapshot, and how its time compares with this host's. */
export interface TimedSnapshot extends LeaseSnapshot {
  /** How far this host was ahead of the store, at the least. Negative if it was behind. */
  readonly skewMs: number;
  /** One of the two clocks is wrong, and there is no telling which. */
  readonly isSkewed: boolean;
  /** The store's time, or this host's if the store is far ahead. Leases are timed by it. */
  readonly leaseNowMs: number;
  /** The time by the earlier of the two clocks. A slot is free only once both agree. */
  readonly earliestMs: number;
}

const MIN_TIMEOUT_MS = 2000;
const MAX_TIMEOUT_MS = 10_000;
const TIMEOUT_STEP_MS = 500;

/** A layout's records in a store. Every call ends in time, though a driver may queue it for ever. */
export class TimedStore {
  /** What the last read gave. */
  last: TimedSnapshot | undefined;
  private readonly timeoutMs: number;
  private readonly unanswered = new Set<() => void>();

  constructor(
    private readonly store: LeaseStore,
    private readonly settings: { readonly namespace: string; readonly clock: () => number },
    private readonly placement: Placement,
    ttlMs: number,
    private readonly timer: Timer,
  ) {
    this.timeoutMs = Math.min(Math.max(ttlMs, MIN_TIMEOUT_MS), MAX_TIMEOUT_MS);
  }

  async read(keys: readonly string[] | undefined): Promise<TimedSnapshot> {
    const { namespace, clock } = this.settings;
    const storedKeys = keys && this.placement.keysToRead(keys);
    const reply = await this.call(async () => {
      const sentMs = clock();
      const snapshot = checked(await this.store.read(namespace, storedKeys));
      const { nowMs } = snapshot;
      const skewMs = Math.max(sentMs - nowMs, 0) + Math.min(clock() - nowMs, 0);
      const isSkewed = Math.abs(skewMs) > MAX_SKEW_MS;
      const earliestMs = nowMs + Math.min(skewMs, 0);
      const leaseNowMs = isSkewed ? earliestMs : nowMs;
      return { ...snapshot, skewMs, isSkewed, leaseNowMs, earliestMs };
    });
    return (this.last = this.placement.settle(reply));
  }

  swap(key: string, expected: string | undefined, next: object): Promise<void> {
    const { namespace } = this.settings;
    const [storedKey, text] = [this.placement.keyToWrite(key), JSON.stringify(next)];
    return this.call(async () => this.store.swap(namespace, storedKey, expected, text));
  }

  /** Sends unanswered calls again, in case their connection is dead. The first reply counts. */
  resend(): void {
    for (const send of this.unanswered) send();
  }

  private async call<Reply>(operation: () => Promise<Reply>): Promise<Reply> {
    let [send, stop] = [(): void => undefined, (): void => undefined];
    try {
      return await new Promise<Reply>((resolve, reject) => {
        // Counted in steps, so that a reply that arrived during a freeze is not taken for a timeout.
        let waitedMs = 0;
        const step = (): void => {
          waitedMs += TIMEOUT_STEP_MS;
          if (waitedMs >= this.timeoutMs) reject(new Error(`no reply in ${this.timeoutMs} ms`));
        };
        stop = every(this.timer, TIMEOUT_STEP_MS, step, false);
        send = () => void operation().then(resolve, reject);
        this.unanswered.add(send);
        send();
      });
    } finally {
      stop();
      this.unanswered.delete(send);
    }
  }
}

/** A time that is text or missing would go into the records, where no holder could compare it. */
function checked(snapshot: LeaseSnapshot | undefined): LeaseSnapshot {
  if (Number.isFinite(snapshot?.nowMs) && typeof snapshot?.records?.get === 'function') {
    const { nowMs, incarnation, generation, location, records } = snapshot;
    return { nowMs, incarnation, generation, location, records };
  }
  throw new SnowflakeError(
    'INVALID_OPTION',
    "The lease store's read() must give { nowMs, records }: the store's time as a number of " +
      'Unix milliseconds, and a Map from keys to records.',
  );
}
