import { invalidOption } from '../../format/error.js';
import { layoutOf } from '../../format/codec.js';
import { type ShardKey, shardOfKey } from '../../format/shard.js';
import { issueId, tooWideForNumber } from '../../generator/generator.js';
import type { Generator, Generators } from '../generators.js';
import { badRequest } from './errors.js';
import type { Fields, IdField, Shape } from './plan.js';
import { Place, SHALLOW, Walk } from './walk.js';

/** A field of one object that needs a new ID. */
export interface Blank {
  readonly place: Place;
  readonly field: IdField;
  /** The part of the payload that its parameter takes. */
  readonly key?: string;
  /** Other copies of the object, which get the same ID. */
  copies?: Place[];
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
    const { place, field } = blanks[at];
    const generator = generatorFor(field, generators);
    const shardKey = shardKeyFor(place, field, generator);
    const id = shardKey === undefined ? issueId(generator) : issueId(generator, { shardKey });
    if (typeof id === 'object') {
      return id.then((awaited) => {
        write(blanks[at], awaited);
        return fill(blanks, generators, at + 1);
      });
    }
    write(blanks[at], id);
  }
  return undefined;
}

function write({ place, field, copies }: Blank, id: string): void {
  place.write(field, id);
  if (copies) for (const copy of copies) copy.write(field, id);
}

/** A handler can take the payload and also a part of it. An object that is in both gets one ID. */
export function mergeRepeats(blanks: Blank[]): Blank[] {
  const firsts = new Map<unknown, Blank>();
  for (const blank of blanks) {
    const { place, field, key } = blank;
    const path = place.depth < SHALLOW && (key ? `${key}.` : '') + place.pathTo(field.keys[0]);
    const first = firsts.get(path || blank);
    if (first) (first.copies ??= []).push(place);
    else firsts.set(path || blank, blank);
  }
  return [...firsts.values()];
}

function firstValue(object: Fields, keys: string[]): unknown {
  return keys.map((key) => object[key]).find((value) => (value ?? '') !== '');
}

/** The field's own key, or else what places the nearest parent that has an ID. */
function shardKeyFor(place: Place, field: IdField, generator: Generator): ShardKey | undefined {
  if (field.shardKeys) return readKey(place, field.shardKeys, generator);
  const parent = place.markedParent;
  if (!parent || !layoutOf(generator)?.shardBits) return undefined;
  const [{ keys, shardKeys }] = parent.fields;
  if (firstValue(parent.value, keys) !== undefined) return readKey(parent, keys, generator);
  if (shardKeys) return readKey(parent, shardKeys, generator);
  throw badRequest(
    `${place.pathTo(field.keys[0])} cannot be made, because a new item goes on the shard of its ` +
      'parent, and the parent has no ID here',
  );
}

function readKey(place: Place, keys: string[], generator: Generator): ShardKey {
  const key = firstValue(place.value, keys);
  const refusal = (why: string): Error => badRequest(`${place.pathTo(keys.at(-1)!)} ${why}`);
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
  const holder = new Place({ reply });
  const blanks: Blank[] = [];
  const { places } = new Walk(holder, 'reply', shape, { isShared: () => true, everywhere: true });
  for (const place of places) {
    for (const field of place.fields) {
      const id = firstValue(place.value, field.keys) as ShardKey | undefined;
      if (id === undefined) blanks.push({ place, field });
      else if (field.twinKeys.some((key) => !place.value[key])) place.write(field, String(id));
    }
  }
  await fill(blanks, generators);
  return holder.value.reply;
}
