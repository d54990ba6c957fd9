// The `/postgres` entry point.
import type { WorkerLease } from '../../../options/types.js';
import { createLease } from '../lease.js';
import { hasMethods, isQueryFunction, isWrapper, wrongClient } from './client.js';
import { postgresDialect } from './sql-dialects.js';
import { type QueryFunction, SqlStore } from './sql-store.js';
import { splitTable, type TableLeaseOptions } from './table.js';

export type { QueryFunction, TableLeaseOptions as LeaseOptions };

/** A `Pool` from pg. */
export interface PostgresPool {
  query(config: { text: string; values: string[] }): Promise<{ rows: unknown[] }>;
}

/**
 * Leases the worker ID from PostgreSQL, through your own pool or query function. The connection
 * stays yours to close. The table is created if it is missing.
 * @example
 * postgresLease(new Pool())
 * postgresLease((sql, values) => prisma.$queryRawUnsafe(sql, ...values))
 */
export function postgresLease(
  client: PostgresPool | QueryFunction,
  options: TableLeaseOptions = {},
): WorkerLease {
  const [table, rest] = splitTable(options);
  const store = new SqlStore(postgresDialect(table), queryThrough(client));
  return createLease(store, rest);
}

function queryThrough(client: PostgresPool | QueryFunction): QueryFunction {
  if (isQueryFunction(client)) return client as QueryFunction;
  // Many ORMs have a `query` method too, which takes other arguments.
  const isPool = hasMethods(client, 'query', 'connect') && 'totalCount' in client;
  if (isPool || hasMethods(client, 'query', 'escapeLiteral') || isWrapper(client, 'query')) {
    return async (text, values) => (await (client as PostgresPool).query({ text, values })).rows;
  }
  throw wrongClient(
    client,
    'Pass a Pool from pg, or a function (sql, values) => rows that runs a statement. ' +
      'For a TypeORM DataSource, use typeormLease.',
  );
}
