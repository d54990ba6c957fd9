import { refuse, setting, type Setting } from '../../../options/setting.js';
import type { LeaseOptions } from '../lease.js';

/** The options of a lease that is kept in a database. */
export interface TableLeaseOptions extends LeaseOptions {
  /**
   * The table or collection. On SQL it may have a schema, as in `'snowflake.leases'`. Letter case
   * is kept. All services in a namespace must use the same one.
   * @default 'snowflake_leases'
   */
  table?: string;
}

export const DEFAULT_TABLE = 'snowflake_leases';

/** No quote or placeholder fits, so a name cannot change a statement. PostgreSQL cuts longer ones. */
const NAME = /^[\p{L}\p{N}_-]+$/u;
const MAX_NAME_BYTES = 63;

/** Takes `table` out of the options, and leaves the rest for `createLease` to check. */
export function splitTable(options: TableLeaseOptions): [table: string, rest: LeaseOptions] {
  if (typeof options !== 'object' || options === null) return [DEFAULT_TABLE, options];
  const { table, ...rest } = options;
  const given = setting('lease.table', table);
  return [given ? readTable(given) : DEFAULT_TABLE, rest];
}

export function readTable(given: Setting): string {
  const names = typeof given.value === 'string' ? given.value.split('.') : [''];
  const isName = (name: string): boolean =>
    NAME.test(name) && Buffer.byteLength(name) <= MAX_NAME_BYTES;
  if (names.length <= 2 && names.every(isName)) return names.join('.');
  return refuse(
    given,
    `Use a name or schema.name, without quotes. Each part may have letters, digits, _ and -, up to ${MAX_NAME_BYTES} bytes.`,
  );
}
