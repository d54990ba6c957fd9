// The `/mysql` entry point.
import type { WorkerLease } from '../../../options/types.js';
import { createLease } from '../lease.js';
import { hasMethods, isQueryFunction, isWrapper, wrongClient } from './client.js';
import { mysqlDialect } from './sql-dialects.js';
import { type QueryFunction, SqlStore } from './sql-store.js';
import { splitTable, type TableLeaseOptions } from './table.js';

export type { QueryFunction, TableLeaseOptions as LeaseOptions };

interface PromisePool {
  query(options: {
    sql: string;
    values: string[];
    rowsAsArray: false;
    nestTables: false;
  }): Promise<[unknown, unknown]>;
}

/** A pool from mysql2 or mysql2/promise. */
export type MysqlPool = PromisePool | { promise(): PromisePool };

/**
 * Leases the worker ID from MySQL or MariaDB, through your own pool or query function. The
 * connection stays yours to close. The table is created if it is missing.
 * @example
 * mysqlLease(createPool(url))
 * mysqlLease((sql, values) => prisma.$queryRawUnsafe(sql, ...values))
 */
export function mysqlLease(
  client: MysqlPool | QueryFunction,
  options: TableLeaseOptions = {},
): WorkerLease {
  const [table, rest] = splitTable(options);
  const store = new SqlStore(mysqlDialect(table), queryThrough(client));
  return createLease(store, rest);
}

function queryThrough(client: MysqlPool | QueryFunction): QueryFunction {
  if (isQueryFunction(client)) return client as QueryFunction;
  // Many ORMs have a `query` method too, which takes other arguments.
  if (hasMethods(client, 'query', 'execute', 'format') || isWrapper(client, 'query')) {
    const pool = 'promise' in client ? client.promise() : (client as PromisePool);
    // The pool's own settings may ask for rows of another shape.
    return async (sql, values) =>
      (await pool.query({ sql, values, rowsAsArray: false, nestTables: false }))[0];
  }
  throw wrongClient(
    client,
    'Pass a pool from mysql2, or a function (sql, values) => rows that runs a statement. ' +
      'For a TypeORM DataSource, use typeormLease.',
  );
}
