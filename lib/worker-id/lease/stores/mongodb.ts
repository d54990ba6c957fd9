// The `/mongodb` entry point.
import type { WorkerLease } from '../../../options/types.js';
import { createLease } from '../lease.js';
import { hasMethods, wrongClient } from './client.js';
import { type MongoDb, MongoStore } from './mongo-store.js';
import { splitTable, type TableLeaseOptions } from './table.js';

export type { MongoDb, TableLeaseOptions as LeaseOptions };

/**
 * Leases the worker ID from MongoDB, through your own connection, which stays yours to close.
 * @param db Mongoose's `connection.db` is `undefined` until it has connected, and that is refused.
 * @example
 * mongoLease(client.db())
 * mongoLease(connection.db)
 */
export function mongoLease(db: MongoDb | undefined, options: TableLeaseOptions = {}): WorkerLease {
  if (!db || !hasMethods(db, 'collection', 'command')) {
    throw wrongClient(
      db,
      "Pass client.db() from the mongodb driver, or Mongoose's connection.db once it has connected.",
    );
  }
  const [collection, rest] = splitTable(options);
  return createLease(new MongoStore(db, collection), rest);
}
