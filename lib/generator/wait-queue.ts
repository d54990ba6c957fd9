import { Wait } from './wait.js';

/** Gives the ID, or the milliseconds to wait before the next try. */
type Attempt = (shard: number, waitedMs: number, wait: Wait) => string | number;

interface Waiter {
  readonly shard: number;
  readonly resolve: (id: string) => void;
  readonly reject: (error: unknown) => void;
  /** The queue's `waitedMs` when this call joined it. */
  readonly joinedMs: number;
}

/** Calls that wait for an ID, served in order. One timer serves the queue, however long it is. */
export class WaitQueue {
  private waiters: Waiter[] = [];
  private wait = new Wait(NaN);

  constructor(
    private readonly attempt: Attempt,
    private readonly pendingRenewal: () => Promise<void> | undefined,
  ) {}

  get isEmpty(): boolean {
    return this.waiters.length === 0;
  }

  join(shard: number): Promise<string> {
    return new Promise((resolve, reject) => {
      const count = this.waiters.push({ shard, resolve, reject, joinedMs: this.wait.waitedMs });
      if (count === 1) void this.serve();
    });
  }

  private async serve(): Promise<void> {
    const { waiters, wait } = this;
    for (let served = 0; served < waiters.length;) {
      const { shard, resolve, reject, joinedMs } = waiters[served];
      try {
        // Other callers can use up a new window first.
        for (let renewal; (renewal = this.pendingRenewal());) await renewal;
        const result = this.attempt(shard, wait.waitedMs - joinedMs, wait);
        if (typeof result === 'number') {
          // Dropped now, so that a queue that never empties does not grow without end.
          waiters.splice(0, served);
          served = 0;
          await wait.pause(result);
          continue;
        }
        resolve(result);
      } catch (error) {
        reject(error);
      }
      served++;
    }
    this.waiters = [];
    this.wait = new Wait(NaN);
  }
}
