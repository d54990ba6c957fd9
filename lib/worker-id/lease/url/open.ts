import { createHash } from 'node:crypto';
import type { WorkerLease } from '../../../options/types.js';
import { connectedLease, type LeaseConnection } from '../connected.js';
import type { WorkerRange } from '../terms.js';
import type { Driver } from './driver.js';
import type { LeaseUrl, StoreKind } from './lease-url.js';
import { mongoDriver } from './mongodb.js';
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
  isNamed: boolean,
): WorkerLease {
  const open = async (): Promise<LeaseConnection> => connect(url, false);
  const key = createHash('sha256').update(url.href()).digest('hex');
  return connectedLease({ name: url.kind, key, open }, { range }, isNamed);
}

/** The store at a URL, for tools. A read creates nothing: a missing table holds no records. */
export function openForReading(url: LeaseUrl): LeaseConnection {
  return connect(url, true);
}

function connect(url: LeaseUrl, isForTool: boolean): LeaseConnection {
  const store = new ReconnectingStore(url, DRIVERS[url.kind](url, isForTool), isForTool);
  return { store, close: () => store.close() };
}
