import { createHash } from 'node:crypto';
import type { WorkerLease } from '../../../options/types.js';
import { connectedLease, type LeaseConnection } from '../connected.js';
import type { WorkerRange } from '../terms.js';
import type { Driver } from './driver.js';
import type { LeaseUrl, StoreKind } from './lease-url.js';
import { mongoDriver } from './mongodb.js';
import { inLeaseNamespace, type NamedPlacement } from './namespace.js';
import { ReconnectingStore } from './reconnecting-store.js';
import { redisDriver } from './redis.js';
import { mysqlDriver, postgresDriver } from './sql.js';

const DRIVERS: Record<StoreKind, Driver> = {
  Redis: redisDriver,
  PostgreSQL: postgresDriver,
  MySQL: mysqlDriver,
  MongoDB: mongoDriver,
};

/** A lease from the store at a URL. No driver is loaded, and nothing is opened, before the claim. */
export function urlLease(
  url: LeaseUrl,
  range: WorkerRange | undefined,
  placement?: () => Promise<NamedPlacement>,
): WorkerLease {
  return {
    store: url.kind,
    async claim(settings, log) {
      const named = await placement?.();
      const open = async (): Promise<LeaseConnection> => {
        const store = new ReconnectingStore(url, DRIVERS[url.kind](url, false), false);
        return { store: inLeaseNamespace(store, settings, named), close: () => store.close() };
      };
      const key = createHash('sha256').update(url.href()).digest('hex');
      return connectedLease({ name: url.kind, key, open }, { range }).claim(settings, log);
    },
  };
}

/** The store at a URL, for tools. A read creates nothing: a missing table holds no records. */
export function openForReading(url: LeaseUrl): LeaseConnection {
  const store = new ReconnectingStore(url, DRIVERS[url.kind](url, true), true);
  return { store, close: () => store.close() };
}
