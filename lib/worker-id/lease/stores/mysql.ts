import { createLease, type LeaseOptions, requireMethod } from '../lease.js';
import type { WorkerLease } from '../../../options/types.js';
import { sqlStore } from './sql.js';

export type { LeaseOptions };

interface PromisePool {
  query(options: {
    sql: string;
    values: Uint8Array[];
    rowsAsArray: true;
  }): Promise<[unknown, unknown]>;
}

/** A pool from mysql2 or mysql2/promise. */
export type MysqlPool = PromisePool | { promise(): PromisePool };

/**
 * Leases the worker ID from MySQL or MariaDB, through your own pool, which stays yours to close. It
 * creates the table `snowflake_leases` if that is missing.
 * @example
 * SnowflakeModule.forRoot({ workerId: mysqlLease(createPool(process.env.DATABASE_URL)) })
 */
export function mysqlLease(pool: MysqlPool, options: LeaseOptions = {}): WorkerLease {
  requireMethod(pool, 'query', 'a pool from mysql2');
  const promised = 'promise' in pool ? pool.promise() : pool;
  return createLease(
    {
      name: 'MySQL',
      ...sqlStore({
        async query(sql, texts) {
          // mysql2 writes bytes as hex literals, which stay data in every sql_mode and character set.
          const values = texts.map((text) => Buffer.from(text));
          const [rows] = await promised.query({ sql, values, rowsAsArray: true });
          return rows as unknown[][];
        },
        placeholder: () => '?',
        // Above its low 24 bits, UUID_SHORT() holds the second at which the server started.
        server: `SELECT CAST(TIMESTAMPDIFF(MICROSECOND, '1970-01-01', UTC_TIMESTAMP(3)) DIV 1000 AS CHAR) AS now_ms,
        CONCAT_WS('/', @@hostname, @@port, UUID_SHORT() >> 24) AS incarnation`,
        createTable: `CREATE TABLE IF NOT EXISTS snowflake_leases (
        namespace VARBINARY(255) NOT NULL,
        slot VARBINARY(32) NOT NULL,
        record VARBINARY(1024) NOT NULL,
        PRIMARY KEY (namespace, slot)
      ) ENGINE = InnoDB`,
        missingTableCode: 'ER_NO_SUCH_TABLE',
        onConflict: 'ON DUPLICATE KEY UPDATE slot = slot',
      }),
    },
    options,
  );
}
