import { EventSubscriber } from 'typeorm';
import type { EntitySubscriberInterface, InsertEvent, ObjectLiteral, QueryRunner } from 'typeorm';
import { type ColumnMetadata, fillOptionsOf } from './columns.js';
import { IdFiller } from './id-filler.js';
import { SentIds } from './sent-ids.js';

type Insert = InsertEvent<ObjectLiteral | undefined>;

/** What is known of the inserts on one connection. */
interface Inserts {
  readonly filler: IdFiller;
  readonly sentIds: Map<ColumnMetadata, SentIds>;
}

const insertsByRunner = new WeakMap<QueryRunner, Inserts>();

/**
 * Fills each empty `SnowflakePrimaryColumn`. Unlike a `@BeforeInsert()` method, a subscriber also
 * sees plain objects, and can wait for a lease's renewal.
 * @example
 * TypeOrmModule.forRoot({ type: 'postgres', subscribers: [SnowflakeSubscriber] })
 */
@EventSubscriber()
export class SnowflakeSubscriber implements EntitySubscriberInterface<ObjectLiteral> {
  /** Called by TypeORM. */
  beforeInsert({ entity, metadata, connection, queryRunner }: Insert): Promise<void> | void {
    if (!entity) return;
    const { filler, sentIds } = insertsOn(queryRunner);
    filler.noteChildren(entity, metadata);
    const keys = metadata.primaryColumns.filter(fillOptionsOf);
    const waits = keys.map((key) => filler.fill(entity, key)).filter((it) => it instanceof Promise);

    const askForIdsBack = (): void => {
      // Without RETURNING, TypeORM would select the rows again and could mix up their IDs.
      if (!connection.driver.isReturningSqlSupported('insert')) return;
      for (const key of keys) {
        // Any default puts the key in RETURNING, so an upsert that finds a row gives that row's ID.
        // No column option does that: `default: null` there would make the key nullable.
        key.default ??= null;
        if (!sentIds.has(key)) sentIds.set(key, new SentIds(key));
        sentIds.get(key)!.add(entity);
      }
    };
    if (waits.length === 0) return askForIdsBack();
    const done = Promise.all(waits).then(askForIdsBack);
    // TypeORM drops this promise if another listener throws. That must not end the process.
    done.catch(() => undefined);
    return done;
  }

  /** Called by TypeORM. */
  afterInsert({ entity, metadata, queryRunner }: Insert): void {
    if (!entity) return;
    const { sentIds } = insertsOn(queryRunner);
    for (const key of metadata.primaryColumns) sentIds.get(key)?.restore(entity);
  }
}

function insertsOn(runner: QueryRunner): Inserts {
  if (!insertsByRunner.has(runner)) {
    insertsByRunner.set(runner, { filler: new IdFiller(), sentIds: new Map() });
  }
  return insertsByRunner.get(runner)!;
}
