// The `/typeorm` entry point.
import { Column, EventSubscriber, PrimaryColumn } from 'typeorm';
import type {
  ColumnOptions,
  EntitySubscriberInterface,
  InsertEvent,
  ObjectLiteral,
  QueryRunner,
  ValueTransformer,
} from 'typeorm';
import { show, SnowflakeError } from '../format/error.js';
import { readId } from '../format/id.js';
import { runningGenerator } from '../nest/current-generator.js';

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
}

/** Sits on a primary column's transformer. Equal in the ESM and CommonJS copies of the library. */
const ISSUE = Symbol.for('nestjs-snowflake-id/typeorm/issue');

interface IdTransformer extends ValueTransformer {
  [ISSUE]?: () => string;
}

/**
 * A `BIGINT` primary key, held as a string. {@link SnowflakeSubscriber} fills it on insert, unless
 * it is already set.
 * @example
 * class Order { @SnowflakePrimaryColumn() id!: string; }
 */
export function SnowflakePrimaryColumn(
  options: SnowflakePrimaryColumnOptions = {},
): PropertyDecorator {
  const { generator, ...column } = options;
  return (target, key) => {
    const transformer = idTransformer(target, key, () => runningGenerator(generator).nextId());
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

/**
 * Fills each empty {@link SnowflakePrimaryColumn}. Unlike a `@BeforeInsert()` method, a subscriber
 * also sees plain objects.
 * @example
 * TypeOrmModule.forRoot({ type: 'postgres', subscribers: [SnowflakeSubscriber] })
 */
@EventSubscriber()
export class SnowflakeSubscriber implements EntitySubscriberInterface<ObjectLiteral> {
  /** Called by TypeORM. */
  beforeInsert({ entity, metadata, connection, queryRunner }: Insert): void {
    for (const column of metadata.primaryColumns) {
      const issue = (column.transformer as IdTransformer | undefined)?.[ISSUE];
      // A key that is also a join column takes its value from the other table.
      if (!entity || !issue || column.referencedColumn) continue;
      const id: unknown = column.getEntityValue(entity);
      if (id === undefined || id === null) column.setEntityValue(entity, issue());

      // Any default puts the key in RETURNING, so an upsert that meets a row gives that row's ID.
      // Without RETURNING, TypeORM would select the rows again and could mix up their IDs.
      if (!connection.driver.isReturningSqlSupported('insert')) continue;
      column.default ??= null;
      batchOf(queryRunner, column).send(entity);
    }
  }

  /** Called by TypeORM. */
  afterInsert({ entity, metadata, queryRunner }: Insert): void {
    for (const column of metadata.primaryColumns) {
      if (entity) batches.get(queryRunner)?.get(column)?.settle(entity);
    }
  }
}

type Insert = InsertEvent<ObjectLiteral | undefined>;
type KeyColumn = Insert['metadata']['primaryColumns'][number];

/**
 * The IDs of an insert that is under way. TypeORM pairs returned rows with objects by position, so
 * once `orIgnore()` has skipped a row, each object is handed the ID of a later one.
 */
class Batch {
  private readonly sentIds = new Map<ObjectLiteral, unknown>();
  private readonly lastSenders = new Map<string, ObjectLiteral>();

  constructor(private readonly column: KeyColumn) {}

  send(entity: ObjectLiteral): void {
    const id: unknown = this.column.getEntityValue(entity);
    this.sentIds.set(entity, id);
    this.lastSenders.set(String(id), entity);
  }

  /** Gives an object back its ID if it now has a later one's. Objects come in the order sent. */
  settle(entity: ObjectLiteral): void {
    const sent = this.sentIds.get(entity);
    if (!this.sentIds.delete(entity)) return;
    if (this.lastSenders.get(String(sent)) === entity) this.lastSenders.delete(String(sent));
    const returned = String(this.column.getEntityValue(entity));
    if (this.lastSenders.has(returned)) this.column.setEntityValue(entity, sent);
  }
}

const batches = new WeakMap<QueryRunner, Map<KeyColumn, Batch>>();

function batchOf(queryRunner: QueryRunner, column: KeyColumn): Batch {
  const byColumn = batches.get(queryRunner) ?? new Map<KeyColumn, Batch>();
  const batch = byColumn.get(column) ?? new Batch(column);
  batches.set(queryRunner, byColumn.set(column, batch));
  return batch;
}

function idTransformer(target: object, key: string | symbol, issue?: () => string): IdTransformer {
  const column = `${target.constructor.name}.${String(key)}`;
  const declared: unknown = Reflect.getMetadata('design:type', target, key);
  if (declared === Number || declared === BigInt) {
    throw new SnowflakeError('INVALID_OPTION', `${column} holds text. Declare it as a string.`);
  }
  return {
    [ISSUE]: issue,
    to(value: unknown) {
      if (issue && value === undefined) throw unfilled(column);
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
