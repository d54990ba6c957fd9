import { createLease, type LeaseOptions, requireMethod } from '../lease.js';
import type { WorkerLease } from '../../../options/types.js';
import { sqlStore } from './sql.js';

export type { LeaseOptions };

/** A `Pool` from pg. */
export interface PostgresPool {
  query(config: {
    text: string;
    values: string[];
    rowMode: 'array';
  }): Promise<{ rows: unknown[][] }>;
}

/**
 * Leases the worker ID from PostgreSQL, through your own pool, which stays yours to close. It
 * creates the table `snowflake_leases` if that is missing.
 * @example
 * SnowflakeModule.forRoot({ workerId: postgresLease(new Pool()) })
 */
export function postgresLease(pool: PostgresPool, options: LeaseOptions = {}): WorkerLease {
  requireMethod(pool, 'query', 'a Pool from pg');
  return createLease(
    {
      name: 'PostgreSQL',
      ...sqlStore({
        query: async (text, values) => (await pool.query({ text, values, rowMode: 'array' })).rows,
        placeholder: (position) => `$${position}`,
        server: `SELECT floor(extract(epoch FROM clock_timestamp()) * 1000)::bigint::text AS now_ms,
        extract(epoch FROM pg_postmaster_start_time())::text AS incarnation`,
        createTable: `CREATE TABLE IF NOT EXISTS snowflake_leases (
        namespace text NOT NULL,
        slot text NOT NULL,
        record text NOT NULL,
        PRIMARY KEY (namespace, slot)
      )`,
        missingTableCode: '42P01',
        onConflict: 'ON CONFLICT DO NOTHING',
      }),
    },
    options,
  );
}
