import type { Claim } from '../../generator/claim.js';
import type { WorkerLease } from '../../options/types.js';
import { createLease, type LeaseOptions } from './lease.js';
import type { LeaseStore } from './store.js';

/** A store on a connection that the library opened, and so must close. */
export interface LeaseConnection {
  readonly store: LeaseStore;
  close(): Promise<void>;
}

/** A store that the library connects to by itself. */
export interface Connector {
  /** The kind of store, for messages. */
  readonly name: string;
  /** Equal for connectors that reach the same records. It is never shown. */
  readonly key: string;
  /** Called once. The store connects at its first call, and again after it has lost the connection. */
  open(): Promise<LeaseConnection>;
}

/** A lease on a connection that is opened at the claim, and closed once the lease is given back. */
export function connectedLease(connector: Connector, options: LeaseOptions = {}): WorkerLease {
  return {
    store: connector.name,
    async claim(settings, log): Promise<Claim> {
      const connection = await connector.open();
      try {
        const claim = await createLease(connection.store, options).claim(settings, log);
        return {
          sequence: claim.sequence,
          workerId: () => claim.workerId(),
          leaseState: claim.leaseState?.bind(claim),
          release: () => claim.release().finally(() => connection.close()),
        };
      } catch (error) {
        await connection.close();
        throw error;
      }
    },
  };
}
