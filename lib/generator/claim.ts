import type { Sequence } from './sequence.js';

/** How a worker ID was chosen. */
export type WorkerSource = 'fixed' | 'range' | 'hostname' | 'ip' | 'lease';

/**
 * - `held`: renewed on time.
 * - `retrying`: a renewal failed; timestamps still follow the clock.
 * - `reserve`: IDs are still unique, but their timestamps lag the clock.
 * - `expired`: no IDs until a renewal succeeds.
 * - `released`: given back at shutdown.
 * - `abandoned`: shut down, but the store could not be told. The worker ID is free within `ttlMs`.
 */
export type LeaseState = 'held' | 'retrying' | 'reserve' | 'expired' | 'released' | 'abandoned';

/** A worker ID that this process holds, and the sequence that runs under it. */
export interface Claim {
  readonly sequence: Sequence;
  /** Where the worker ID came from, if the claim knows more than the settings do. */
  readonly origin?: string;
  workerId(): number;
  leaseState?(): LeaseState;
  /**
   * A renewal that is worth waiting for: after a freeze, or when a burst has used up the window.
   * It settles in bounded time and never rejects. There is none while IDs can carry the true time,
   * or in a known outage. Every request asks, so the usual answer must be cheap.
   */
  pendingRenewal?(): Promise<void> | undefined;
  /** Gives the worker ID back. If work may be draining, a sequence's last user calls `keepTail`. */
  release(isDraining?: boolean): Promise<void>;
}
