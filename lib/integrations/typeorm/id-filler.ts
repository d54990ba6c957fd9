import type { EntityMetadata, ObjectLiteral } from 'typeorm';
import { issueId, issuerOf, type SnowflakeGenerator } from '../../generator/generator.js';
import { runningGenerator } from '../../nest/current-generator.js';
import { type ColumnMetadata, fillOptionsOf } from './columns.js';
import { readShardKey, shardSourceOf } from './shard-source.js';

type Relation = EntityMetadata['relations'][number];

/**
 * Fills the keys of the new rows on one connection.
 *
 * TypeORM announces all rows of an insert in one loop, and then awaits the promises that it got.
 * A row with a shard key is filled after that loop, because its parent may come later in it.
 */
export class IdFiller {
  /** The parents that cascade to a new row, which need not point back to them. */
  private readonly parents = new WeakMap<ObjectLiteral, Map<Relation, ObjectLiteral>>();
  private readonly unfilled = new WeakSet<ObjectLiteral>();
  private queueLength = 0;
  private queue: Promise<unknown> = Promise.resolve();

  /** Remembers a new row as the parent of the rows that it saves by cascade. */
  noteChildren(parent: ObjectLiteral, metadata: EntityMetadata): void {
    for (const relation of metadata.relations) {
      const { isCascadeInsert, inverseRelation } = relation;
      if (!isCascadeInsert || !inverseRelation) continue;
      for (const child of [relation.getEntityValue(parent) as unknown].flat().filter(isObject)) {
        const parents = this.parents.get(child) ?? new Map<Relation, ObjectLiteral>();
        this.parents.set(child, parents.set(inverseRelation, parent));
      }
    }
  }

  /** Gives an empty key an ID. It returns a promise if that cannot be done at once. */
  fill(entity: ObjectLiteral, key: ColumnMetadata): Promise<void> | void {
    if (!isEmpty(entity, key)) return;
    if (this.queueLength > 0 || shardSourceOf(key)) {
      this.unfilled.add(entity);
      return this.enqueue(() => this.fillAfterParent(entity, key));
    }
    const id = newId(key);
    if (typeof id === 'string') return key.setEntityValue(entity, id);
    return this.enqueue(async () => key.setEntityValue(entity, await id));
  }

  /** One row waits at a time, so `maxWaitMs` applies to each row and not to a whole insert. */
  private enqueue(task: () => Promise<void>): Promise<void> {
    const done = this.queue.then(task);
    const leave = (): number => this.queueLength--;
    this.queueLength++;
    this.queue = done.then(leave, leave);
    return done;
  }

  private async fillAfterParent(entity: ObjectLiteral, key: ColumnMetadata): Promise<void> {
    this.unfilled.delete(entity);
    if (!fillOptionsOf(key) || !isEmpty(entity, key)) return;
    const source = shardSourceOf(key);
    if (!source) return key.setEntityValue(entity, await newId(key));

    const { relationMetadata, referencedColumn } = source.column ?? {};
    const parent = relationMetadata && this.parentOf(entity, relationMetadata);
    if (parent && this.unfilled.has(parent)) await this.fillAfterParent(parent, referencedColumn!);
    const shardKey = readShardKey(key, source, entity, parent);
    key.setEntityValue(entity, await issueId(generatorOf(key), { shardKey }));
  }

  /** As in TypeORM, the row's own relation wins over a cascade, and both over its plain column. */
  private parentOf(entity: ObjectLiteral, relation: Relation): ObjectLiteral | undefined {
    const own: unknown = relation.getEntityValue(entity);
    return isObject(own) ? own : this.parents.get(entity)?.get(relation);
  }
}

function generatorOf(key: ColumnMetadata): SnowflakeGenerator {
  return runningGenerator(fillOptionsOf(key)?.generator);
}

/** An ID with no shard key. A wait for the next tick blocks, so that later subscribers see the ID. */
function newId(key: ColumnMetadata): string | Promise<string> {
  const generator = generatorOf(key);
  return issuerOf(generator)?.pendingRenewal() ? generator.nextIdAsync() : generator.nextId();
}

function isEmpty(entity: ObjectLiteral, key: ColumnMetadata): boolean {
  const id: unknown = key.getEntityValue(entity);
  return id === undefined || id === null;
}

function isObject(value: unknown): value is ObjectLiteral {
  return typeof value === 'object' && value !== null;
}
