import type { LeaseStore } from '../store.js';

/** What differs between SQL servers. Each statement stands alone, so any pooler will do. */
export interface Dialect {
  /** Runs a statement, and gives its rows as arrays. */
  query(sql: string, values: string[]): Promise<unknown[][]>;
  /** The placeholder of the value at this position, counted from 1. */
  placeholder(position: number): string;
  /** A one-row query for `now_ms` and `incarnation`, both as text so that no driver rounds them. */
  readonly server: string;
  readonly createTable: string;
  readonly missingTableCode: string;
  /** Makes an INSERT of a key that exists do nothing. */
  readonly onConflict: string;
}

export function sqlStore(dialect: Dialect): LeaseStore {
  const run = (template: string, values: string[]): Promise<unknown[][]> => {
    let position = 0;
    const sql = template.replaceAll('?', () => dialect.placeholder(++position));
    return dialect.query(sql, values);
  };

  /** Creates the table only when it is missing, so that a user who ran the DDL needs no such right. */
  const select = async (sql: string, values: string[]): Promise<unknown[][]> => {
    try {
      return await run(sql, values);
    } catch (error) {
      if ((error as { code?: string }).code !== dialect.missingTableCode) throw error;
    }
    try {
      await run(dialect.createTable, []);
    } catch (error) {
      // Replicas that boot together race to create it, and IF NOT EXISTS does not cover that.
      return run(sql, values).catch(() => Promise.reject(error as Error));
    }
    return run(sql, values);
  };

  return {
    async read(namespace, keys) {
      const only = keys ? ` AND slot IN (${keys.map(() => '?').join()})` : '';
      const rows = await select(
        `SELECT now_ms, incarnation, slot, record FROM (${dialect.server}) AS server ` +
          `LEFT JOIN snowflake_leases ON namespace = ?${only}`,
        [namespace, ...(keys ?? [])],
      );
      const found = rows.filter(([, , slot]) => slot !== null);
      return {
        nowMs: Number(String(rows[0][0])),
        incarnation: String(rows[0][1]),
        records: new Map(found.map(([, , slot, record]) => [String(slot), String(record)])),
      };
    },

    async swap(namespace, key, expected, next) {
      await (expected === undefined
        ? run(
            `INSERT INTO snowflake_leases (namespace, slot, record) VALUES (?, ?, ?) ${dialect.onConflict}`,
            [namespace, key, next],
          )
        : run(
            'UPDATE snowflake_leases SET record = ? WHERE namespace = ? AND slot = ? AND record = ?',
            [next, namespace, key, expected],
          ));
    },
  };
}
