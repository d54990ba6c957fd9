import { invalidOption } from '../../../format/error.js';
import type { WorkerLease } from '../../../options/types.js';
import { hasMethods, wrongClient } from './client.js';
import { mysqlLease } from './mysql.js';
import { postgresLease } from './postgres.js';
import type { TableLeaseOptions } from './table.js';

/** A TypeORM `DataSource`. */
export interface TypeOrmDataSource {
  readonly options: { readonly type: string };
  query(sql: string, values: string[]): Promise<unknown>;
}

const LEASES = new Map([
  ['postgres', postgresLease],
  ['mysql', mysqlLease],
  ['mariadb', mysqlLease],
] as [string, typeof postgresLease | typeof mysqlLease][]);

/**
 * Leases the worker ID from the PostgreSQL, MySQL or MariaDB database of a `DataSource`.
 * @example
 * SnowflakeModule.forRootAsync({
 *   inject: [DataSource],
 *   useFactory: (dataSource: DataSource) => ({ workerId: typeormLease(dataSource) }),
 * })
 */
export function typeormLease(
  dataSource: TypeOrmDataSource,
  options?: TableLeaseOptions,
): WorkerLease {
  if (!hasMethods(dataSource, 'query', 'createQueryRunner')) {
    throw wrongClient(dataSource, 'Pass a TypeORM DataSource.');
  }
  const { type } = dataSource.options;
  const lease = LEASES.get(type);
  if (lease) return lease((sql, values) => dataSource.query(sql, values), options);
  throw invalidOption(
    'DataSource type for a lease',
    type,
    `Use one of: ${[...LEASES.keys()].join(', ')}. Or set leaseUrl to a Redis or MongoDB server.`,
  );
}
