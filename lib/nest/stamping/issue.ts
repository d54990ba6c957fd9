import { invalidOption } from '../../format/error.js';
import { layoutOf } from '../../format/codec.js';
import { type ShardKey, shardOfKey } from '../../format/shard.js';
import { issueId, tooWideForNumber } from '../../generator/generator.js';
import type { Generator, Generators } from '../generators.js';
import { badRequest } from './errors.js';
import type { Fields, IdField, Shape } from './plan.js';
import { state } from './state.js';
import { classOf, type Dto, Walk } from './walk.js';

/** A field of one object that needs a new ID. */
export interface Blank {
  readonly dto: Dto;
  readonly field: IdField;
  /** The same object as it was sent, which gets the ID too. Audit logs read it in `req.body`. */
  readonly sent?: Fields;
  /** That object as an earlier try of the call left it. */
  readonly tried?: Fields;
}

export function write(object: Fields, { type, keys, twinKeys }: IdField, id: string): void {
  object[keys[0]] = type === 'string' ? id : type === 'bigint' ? BigInt(id) : Number(id);
  // The handler of a plain payload may read the alias.
  if (keys.length > 1 && !classOf(object)) object[keys[1]] = object[keys[0]];
  for (const key of twinKeys) object[key] = id;
  if (classOf(object)) state.stamped.add(object);
}

export function remove(object: Fields, { allKeys }: IdField): void {
  for (const key of allKeys) if (key in object) delete object[key];
}

/** The generator of a field. Throws if the app has none, or if its layout does not suit the field. */
export function generatorFor(field: IdField, generators: Generators): Generator {
  const generator = generators.get(field.generator);
  if (field.type !== 'number' && !field.shardKeys) return generator;
  const layout = layoutOf(generator);
  if (field.type === 'number' && layout && layout.bits > 53) throw tooWideForNumber(layout);
  if (field.shardKeys && layout?.shardBits === 0) {
    const fix = `Layout ${layout.name} has no shard field. Use the layout 'sharded'.`;
    throw invalidOption('shardKey', field.shardKeys[0], fix);
  }
  return generator;
}

/** Gives each blank a new ID, in order. There is a promise only if a generator had to wait. */
export function fill(blanks: Blank[], generators: Generators, from = 0): Promise<void> | undefined {
  for (let at = from; at < blanks.length; at++) {
    const blank = blanks[at];
    // A handler can take the payload and also a part of it. An object that is in both has one ID.
    const made = (blank.tried ?? blank.sent)?.[blank.field.keys[0]] as ShardKey | undefined;
    const id = made === undefined ? issue(blank, generators) : String(made);
    if (typeof id === 'string') settle(blank, id);
    else return id.then((it) => settle(blank, it)).then(() => fill(blanks, generators, at + 1));
  }
  return undefined;
}

function issue({ dto, field }: Blank, generators: Generators): string | Promise<string> {
  const generator = generatorFor(field, generators);
  const shardKey = shardKeyFor(dto, field, generator);
  return shardKey === undefined ? issueId(generator) : issueId(generator, { shardKey });
}

function settle({ dto, field, sent }: Blank, id: string): void {
  write(dto.object, field, id);
  if (sent && sent !== dto.object) write(sent, field, id);
}

function firstValue(object: Fields, keys: string[]): unknown {
  return keys.map((key) => object[key]).find((value) => (value ?? '') !== '');
}

/** The field's own key, or else its parent's ID. A stored parent may not have the key that was sent. */
function shardKeyFor(dto: Dto, field: IdField, generator: Generator): ShardKey | undefined {
  if (field.shardKeys) return readKey(dto, field.shardKeys, generator);
  const { parent } = dto;
  if (!parent || !layoutOf(generator)?.shardBits) return undefined;
  const [{ keys }] = parent.plan.fields;
  if (firstValue(parent.object, keys) !== undefined) return readKey(parent, keys, generator);
  throw badRequest(
    `${dto.path}${field.keys[0]} cannot be made, because a new item goes on the shard of its ` +
      'parent, and the parent has no ID here',
  );
}

function readKey(dto: Dto, keys: string[], generator: Generator): ShardKey {
  const key = firstValue(dto.object, keys);
  const refusal = (why: string): Error => badRequest(`${dto.path}${keys.at(-1)} ${why}`);
  if (key === undefined) throw refusal('is required, because it chooses the shard of a new ID');
  const layout = layoutOf(generator);
  try {
    if (layout) shardOfKey(layout, key);
  } catch {
    throw refusal('must be a whole number with every digit intact, or text such as a UUID');
  }
  return key as ShardKey;
}

/** A reply with its empty marked fields filled. The handler's own objects do not change. */
export async function fillReply(
  reply: unknown,
  shape: Shape,
  generators: Generators,
): Promise<unknown> {
  const walk = new Walk(() => false, [], new Map());
  const copy = walk.through(reply, shape);
  const blanks: Blank[] = [];
  for (const dto of walk.dtos) {
    for (const field of dto.plan.fields) {
      const id = firstValue(dto.object, field.keys) as ShardKey | undefined;
      if (id === undefined) blanks.push({ dto, field });
      else for (const key of field.twinKeys) dto.object[key] ||= String(id);
    }
  }
  await fill(blanks, generators);
  return copy;
}
