import type { ObjectLiteral } from 'typeorm';
import { SnowflakeError } from '../../format/error.js';
import { type ColumnMetadata, fillOptionsOf } from './columns.js';

/** Where the new IDs of one primary column get their shard key. */
export interface ShardSource {
  readonly property: string;
  /** Undefined for a property that is not stored. */
  readonly column: ColumnMetadata | undefined;
}

const sources = new WeakMap<ColumnMetadata, ShardSource | undefined>();

export function shardSourceOf(key: ColumnMetadata): ShardSource | undefined {
  if (!sources.has(key)) sources.set(key, findSource(key));
  return sources.get(key);
}

function findSource(key: ColumnMetadata): ShardSource | undefined {
  const options = fillOptionsOf(key);
  if (!options) return undefined;
  const property = options.shardKey;
  if (property)
    return { property, column: key.entityMetadata.findColumnWithPropertyPath(property) };

  const parents = shardedParentsOf(key, []).map((column) => ({
    property: column.propertyName,
    column,
  }));
  if (parents.length <= 1) return parents[0];
  throw new SnowflakeError(
    'INVALID_OPTION',
    `${nameOf(key)} could take its shard from ` +
      `${parents.map(({ property }) => property).join(' or ')}. Name one as its shardKey.`,
  );
}

/**
 * The foreign keys to parents that have a shard key and save this entity by cascade. A cascade
 * writes to one database, so the child belongs on its parent's shard.
 */
function shardedParentsOf(key: ColumnMetadata, descendants: ColumnMetadata[]): ColumnMetadata[] {
  const family = [...descendants, key];
  return key.entityMetadata.columns.filter(({ relationMetadata, referencedColumn: parentKey }) => {
    if (!parentKey || family.includes(parentKey)) return false;
    if (!relationMetadata?.inverseRelation?.isCascadeInsert) return false;
    const options = fillOptionsOf(parentKey);
    if (!options || options.generator !== fillOptionsOf(key)?.generator) return false;
    return options.shardKey !== undefined || shardedParentsOf(parentKey, family).length > 0;
  });
}

/** The key of a new row. `parent` is the object that the source's relation points to, if any. */
export function readShardKey(
  key: ColumnMetadata,
  { property, column }: ShardSource,
  entity: ObjectLiteral,
  parent: ObjectLiteral | undefined,
): string {
  const value: unknown = parent
    ? column?.referencedColumn?.getEntityValue(parent)
    : (column?.getEntityValue(entity) ?? entity[property]);
  // The generator refuses a value of the wrong kind.
  if (value !== undefined && value !== null) return value as string;
  throw new SnowflakeError(
    'INVALID_ARGUMENT',
    `${nameOf(key)} takes its shard from ${property}, but a new row has no value there. ` +
      `Set ${property}. A cascade can supply it only when the parent is new too.`,
  );
}

function nameOf(key: ColumnMetadata): string {
  return `${key.entityMetadata.name}.${key.propertyPath}`;
}
