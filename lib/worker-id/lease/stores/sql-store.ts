import { SnowflakeError } from '../../../format/error.js';
import type { LeaseSnapshot, LeaseStore } from '../store.js';
import type { Dialect } from './sql-dialects.js';

/**
 * Runs one statement on the primary, outside any transaction, and resolves to its rows as objects.
 * Placeholders are `$1`, `$2` on PostgreSQL and `?` on MySQL. The result of a write is ignored.
 */
export type QueryFunction = (sql: string, values: string[]) => PromiseLike<unknown>;

/** Each column is one word, so that an ORM which renames columns to camel case leaves it alone. */
type Column = 'clock' | 'location' | 'incarnation' | 'generation' | 'slot' | 'record';
type Row = Partial<Record<Column, string | Uint8Array | null>>;

/** Leases in one table. Each statement stands alone, so any pooler will do. */
export class SqlStore implements LeaseStore {
  readonly name: string;
  /** Whether the server answers the questions about its incarnation and generation. */
  private tellsIdentity = true;

  constructor(
    private readonly dialect: Dialect,
    private readonly query: QueryFunction,
    private readonly createsTable = true,
  ) {
    this.name = dialect.name;
  }

  /**
   * Every ORM wraps errors in its own way, so a failed read is not judged by its code. The store
   * asks the server what is wrong instead.
   */
  async read(namespace: string, keys?: readonly string[]): Promise<LeaseSnapshot> {
    const select = (withIdentity: boolean): Promise<LeaseSnapshot> =>
      this.selectRecords(namespace, keys, withIdentity);
    try {
      return await select(this.tellsIdentity);
    } catch {
      const server = await this.selectServer();
      if (server.location === undefined) {
        if (!this.createsTable) return server;
        await this.createTable();
      }
      const snapshot = await select(true).catch(() => select(false));
      this.tellsIdentity = snapshot.incarnation !== undefined;
      return snapshot;
    }
  }

  async swap(
    namespace: string,
    key: string,
    expected: string | undefined,
    next: string,
  ): Promise<void> {
    const { table, onConflict } = this.dialect;
    if (expected === undefined) {
      const sql = `INSERT INTO ${table} (namespace, slot, record) VALUES (?, ?, ?) ${onConflict}`;
      await this.run(sql, [namespace, key, next]);
    } else {
      const sql = `UPDATE ${table} SET record = ? WHERE namespace = ? AND slot = ? AND record = ?`;
      await this.run(sql, [next, namespace, key, expected]);
    }
  }

  private async selectRecords(
    namespace: string,
    keys: readonly string[] | undefined,
    withIdentity: boolean,
  ): Promise<LeaseSnapshot> {
    const only = keys ? ` AND slot IN (${keys.map(() => '?').join()})` : '';
    const sql =
      `SELECT server.*, slot, record FROM (${this.serverQuery(withIdentity)}) AS server ` +
      `LEFT JOIN ${this.dialect.table} ON namespace = ?${only}`;
    return snapshotOf(await this.run(sql, [namespace, ...(keys ?? [])]));
  }

  private async selectServer(): Promise<LeaseSnapshot> {
    return snapshotOf(await this.run(this.serverQuery(false)));
  }

  private serverQuery(withIdentity: boolean): string {
    const { clock, location, incarnation, generation } = this.dialect;
    const identity = `, ${incarnation} AS incarnation, ${generation} AS generation`;
    return `SELECT ${clock} AS clock, ${location} AS location${withIdentity ? identity : ''}`;
  }

  private async createTable(): Promise<void> {
    const { schema, table, definition } = this.dialect;
    // This needs a right even if the schema exists. If it does not, the next statement says so.
    if (schema) await this.run(`CREATE SCHEMA IF NOT EXISTS ${schema}`).catch(() => undefined);
    try {
      await this.run(`CREATE TABLE IF NOT EXISTS ${table} ${definition}`);
    } catch (error) {
      // Replicas that boot together race to create it, and IF NOT EXISTS does not cover that.
      if ((await this.selectServer()).location === undefined) throw error;
    }
  }

  private async run(template: string, texts: string[] = []): Promise<unknown> {
    const { dialect, query } = this;
    let position = 0;
    const sql = template.replaceAll('?', () => dialect.placeholder(++position));
    const values = texts.map((text) => dialect.encode(text));
    return query(sql, values);
  }
}

function snapshotOf(result: unknown): LeaseSnapshot {
  const rows = (Array.isArray(result) ? result : []) as Row[];
  if (!rows[0]?.clock) {
    throw new SnowflakeError(
      'INVALID_OPTION',
      "The lease's query function must resolve to an array of rows, each an object with a key " +
        'for each column. Return result.rows from pg, Knex or Kysely, and result[0] from mysql2.',
    );
  }
  const [{ clock, location, incarnation, generation }] = rows;
  const records = new Map<string, string>();
  for (const { slot, record } of rows) {
    if (slot && record) records.set(textOf(slot), textOf(record));
  }
  return {
    nowMs: Number(textOf(clock)),
    records,
    ...(location && { location: `table ${textOf(location)}` }),
    // Half an identity would hide some losses, so it counts as none.
    ...(incarnation &&
      generation && { incarnation: textOf(incarnation), generation: textOf(generation) }),
  };
}

function textOf(value: string | Uint8Array): string {
  return typeof value === 'string' ? value : Buffer.from(value).toString();
}
