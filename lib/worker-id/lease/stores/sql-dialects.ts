/** What differs between SQL servers. Every value is read as text, so that no driver rounds it. */
export interface Dialect {
  readonly name: string;
  /** The table and its schema, quoted for use in a statement. */
  readonly table: string;
  readonly schema: string | undefined;
  /** The placeholder at this position, counted from 1, and the value to send for some text. */
  placeholder(position: number): string;
  encode(text: string): string;
  /** Expressions for the fields of a `LeaseSnapshot`. `location` is NULL if there is no table. */
  readonly clock: string;
  readonly location: string;
  readonly incarnation: string;
  readonly generation: string;
  /** What follows the table's name in CREATE TABLE. */
  readonly definition: string;
  /** Makes an INSERT of a key that exists do nothing. */
  readonly onConflict: string;
}

/** @param path A name that `readTable` has checked. */
export function postgresDialect(path: string): Dialect {
  const names = path.split('.').map((name) => `"${name}"`);
  const table = names.join('.');
  const oid = `to_regclass('${table}')`;
  return {
    name: 'PostgreSQL',
    table,
    schema: names.at(-2),
    placeholder: (position) => `$${position}`,
    encode: (text) => text,
    clock: 'floor(extract(epoch FROM clock_timestamp()) * 1000)::bigint::text',
    location: `(SELECT concat_ws('.', current_database(), relnamespace::regnamespace, relname)
      FROM pg_class WHERE oid = ${oid})`,
    incarnation: 'extract(epoch FROM pg_postmaster_start_time())::text',
    // Crash recovery keeps the start time, but resets the statistics. A new table has a new file.
    generation: `concat_ws('/', extract(epoch FROM pg_stat_get_bgwriter_stat_reset_time()),
      pg_relation_filenode(${oid}))`,
    definition: `(
      namespace text NOT NULL,
      slot text NOT NULL,
      record text NOT NULL,
      PRIMARY KEY (namespace, slot)
    )`,
    // A restore adds the primary key last. Until then this fails, instead of adding a second row.
    onConflict: 'ON CONFLICT (namespace, slot) DO NOTHING',
  };
}

/** @param path A name that `readTable` has checked. */
export function mysqlDialect(path: string): Dialect {
  const names = path.split('.');
  const quoted = names.map((name) => `\`${name}\``);
  const schema = names.length > 1 ? `'${names[0]}'` : 'DATABASE()';
  const fromCatalog = (column: string): string =>
    `(SELECT ${column} FROM information_schema.tables
      WHERE table_schema = ${schema} AND table_name = '${names.at(-1)}')`;
  return {
    name: 'MySQL',
    table: quoted.join('.'),
    schema: quoted.at(-2),
    // Drivers escape values themselves. Hex stays data in every sql_mode and character set.
    placeholder: () => 'UNHEX(?)',
    encode: (text) => Buffer.from(text).toString('hex'),
    clock: "CAST(TIMESTAMPDIFF(MICROSECOND, '1970-01-01', UTC_TIMESTAMP(3)) DIV 1000 AS CHAR)",
    location: fromCatalog("CONCAT(table_schema, '.', table_name)"),
    // Above its low 24 bits, UUID_SHORT() holds the second at which the server started.
    incarnation: "CONCAT_WS('/', @@hostname, @@port, UUID_SHORT() >> 24)",
    // Two runs can start in one second. The fourth group of UUID() is drawn at random for each.
    generation: fromCatalog("CONCAT(UNIX_TIMESTAMP(create_time), '/', SUBSTRING(UUID(), 20, 4))"),
    definition: `(
      namespace VARBINARY(255) NOT NULL,
      slot VARBINARY(32) NOT NULL,
      record VARBINARY(1024) NOT NULL,
      PRIMARY KEY (namespace, slot)
    ) ENGINE = InnoDB`,
    onConflict: 'ON DUPLICATE KEY UPDATE slot = slot',
  };
}
