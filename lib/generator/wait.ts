import { setTimeout } from 'node:timers/promises';

// Taken at load, before a test runner's fake timers can replace it.
export const sleep: (ms: number) => Promise<void> = setTimeout;

const neverSignalled = new Int32Array(new SharedArrayBuffer(4));

/** Time spent waiting, counted by the sleeps themselves, which no faulty clock can stop. */
export class Wait {
  waitedMs = 0;
  private stalledMs = 0;

  constructor(private reading: number) {}

  /** How long the clock has shown `now`. */
  stalledAt(now: number): number {
    if (now !== this.reading) this.stalledMs = 0;
    this.reading = now;
    return this.stalledMs;
  }

  /** Blocks for part of a delay. */
  block(delayMs: number): void {
    Atomics.wait(neverSignalled, 0, 0, this.nap(delayMs, 0.1));
  }

  /** Yields to the event loop for part of a delay. */
  pause(delayMs: number): Promise<void> {
    return sleep(this.nap(delayMs, 1));
  }

  /** The last millisecond goes in short naps, since the clock may turn at any point within it. */
  private nap(delayMs: number, shortestMs: number): number {
    const ms = Math.max(Math.min(delayMs - 1, 100), Math.floor(this.stalledMs / 8), shortestMs);
    this.waitedMs += ms;
    this.stalledMs += ms;
    return ms;
  }
}
