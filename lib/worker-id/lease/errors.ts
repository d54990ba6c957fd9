import { SnowflakeError } from '../../format/error.js';
import type { WorkerRange } from './terms.js';

/** How far the clocks of a host and of the store may differ. */
export const MAX_SKEW_MS = 10_000;

export function clockSkew(skewMs: number): SnowflakeError {
  return new SnowflakeError(
    'CLOCK_SKEW',
    `This host's clock is ${Math.abs(skewMs)} ms ${skewMs > 0 ? 'ahead of' : 'behind'} the ` +
      `lease store's, and the limit is ${MAX_SKEW_MS}. Synchronise both clocks.`,
  );
}

export function allLeased({ from, to }: WorkerRange, namespace: string): SnowflakeError {
  const taken = from === to ? `Worker ID ${from} is` : `All worker IDs from ${from} to ${to} are`;
  return new SnowflakeError(
    'WORKER_ID_TAKEN',
    `${taken} in use in namespace '${namespace}'. Run fewer replicas, or allow more worker IDs ` +
      'with a wider range or more workerBits. `snowflake-id leases` lists the holders.',
  );
}

export function unreachable(storeName: string, cause: unknown): SnowflakeError {
  return new SnowflakeError(
    'LEASE_UNREACHABLE',
    `Could not lease a worker ID from the ${storeName} store: ${reasonOf(cause)}. ` +
      "Check that it is up, that the client is connected, and the client's permissions.",
    { cause },
  );
}

/** An error as part of a sentence. */
export function reasonOf(error: unknown): string {
  // A refused connection to `localhost` is an AggregateError, which has a code and no message.
  const { message, code } = (error ?? {}) as NodeJS.ErrnoException;
  return (message || code || String(error)).replace(/\.$/, '');
}
