import { Column, PrimaryColumn } from 'typeorm';
import type { ColumnOptions, EntityMetadata, ValueTransformer } from 'typeorm';
import { invalidOption, show, SnowflakeError } from '../../format/error.js';
import { readId } from '../../format/id.js';

/** TypeORM's column options. `type` is `'bigint'` by default. */
export type SnowflakeColumnOptions = Omit<ColumnOptions, 'transformer' | 'generated' | 'primary'>;

/** The options of {@link SnowflakePrimaryColumn}. */
export interface SnowflakePrimaryColumnOptions extends Omit<
  SnowflakeColumnOptions,
  'nullable' | 'default'
> {
  /**
   * The name of the generator that fills it.
   * @default the default generator
   */
  generator?: string;
  /**
   * The property or relation whose shard the ID gets. It needs a layout with `shardBits`.
   * @default the parent that saves this entity by cascade, if that parent has a shard key
   */
  shardKey?: string;
}

export type ColumnMetadata = EntityMetadata['columns'][number];
type FillOptions = Pick<SnowflakePrimaryColumnOptions, 'generator' | 'shardKey'>;

/**
 * TypeORM drops column options that it does not know, so ours travel on the transformer. The
 * symbol is the same in the ESM and CommonJS copies of the library.
 */
const FILL = Symbol.for('nestjs-snowflake-id/typeorm/fill');

interface IdTransformer extends ValueTransformer {
  [FILL]?: FillOptions;
}

/**
 * A `BIGINT` primary key, held as a string. `SnowflakeSubscriber` fills it on insert, unless it is
 * already set.
 *
 * Warning: on a table that has rows, the migration that TypeORM generates drops the old keys.
 * Follow docs/existing-data.md instead.
 * @example
 * class Order { @SnowflakePrimaryColumn() id!: string; }
 */
export function SnowflakePrimaryColumn(
  options: SnowflakePrimaryColumnOptions = {},
): PropertyDecorator {
  const { generator, shardKey, ...column } = options;
  if (shardKey !== undefined && (typeof shardKey !== 'string' || !shardKey)) {
    throw invalidOption('shardKey', shardKey, "Pass the name of a property, such as 'userId'.");
  }
  return (target, key) => {
    const transformer = idTransformer(target, key, { generator, shardKey });
    PrimaryColumn({ type: 'bigint', ...column, transformer })(target, key);
  };
}

/**
 * A `BIGINT` column that holds an ID as a string and is never filled, such as a foreign key.
 * @example
 * class Order { @SnowflakeColumn({ nullable: true }) couponId!: string | null; }
 */
export function SnowflakeColumn(options: SnowflakeColumnOptions = {}): PropertyDecorator {
  return (target, key) => {
    Column({ type: 'bigint', ...options, transformer: idTransformer(target, key) })(target, key);
  };
}

/** How the subscriber fills a column, or undefined if it does not. */
export function fillOptionsOf(column: ColumnMetadata): FillOptions | undefined {
  // A key that is also a join column takes its value from the other table.
  if (column.referencedColumn) return undefined;
  return (column.transformer as IdTransformer | undefined)?.[FILL];
}

function idTransformer(target: object, key: string | symbol, fill?: FillOptions): IdTransformer {
  const column = `${target.constructor.name}.${String(key)}`;
  const declared: unknown = Reflect.getMetadata('design:type', target, key);
  if (declared === Number || declared === BigInt) {
    throw new SnowflakeError('INVALID_OPTION', `${column} holds text. Declare it as a string.`);
  }
  return {
    [FILL]: fill,
    to(value: unknown) {
      if (fill && value === undefined) throw unfilled(column);
      // Besides IDs, TypeORM passes null, find operators and `Like` patterns through here.
      if (typeof value !== 'number' && typeof value !== 'bigint') return value;
      readId(value, 64);
      return String(value);
    },
    from(value: unknown) {
      if (typeof value !== 'number' && typeof value !== 'bigint') return value;
      if (typeof value === 'number' && !Number.isSafeInteger(value)) throw rounded(column, value);
      return String(value);
    },
  };
}

function unfilled(column: string): SnowflakeError {
  return new SnowflakeError(
    'INVALID_ID',
    `${column} is undefined. To have it filled on insert, add SnowflakeSubscriber to the data ` +
      "source's subscribers, and leave listeners on.",
  );
}

function rounded(column: string, value: number): SnowflakeError {
  return new SnowflakeError(
    'INVALID_ID',
    `The database driver rounded ${column} to ${show(value)}. On MySQL, leave supportBigNumbers ` +
      "on. On PostgreSQL, leave parseInt8 off. On SQLite, give the column { type: 'varchar' }.",
  );
}
