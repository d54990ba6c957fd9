import { layoutOf } from '../../format/codec.js';
import { issueId, tooWideForNumber } from '../../generator/generator.js';
import type { Generator, Generators } from '../generators.js';
import { setClass, setStamped } from './tags.js';
import type { Field } from './plan.js';
import type { Slot } from './slots.js';
import { unavailable } from './unavailable.js';

/** The generator of a field. Throws if the app has none, or its IDs do not fit the field. */
export function generatorFor(field: Field, generators: Generators): Generator {
  const generator = generators.get(field.generator);
  const layout = layoutOf(generator);
  if (field.type === 'number' && layout && layout.bits > 53) throw tooWideForNumber(layout);
  return generator;
}

/** Gives each slot a new ID. There is a promise only if the generator had to wait. */
export function stamp(slots: Slot[], generators: Generators, from = 0): Promise<void> | undefined {
  for (let at = from; at < slots.length; at++) {
    const id = draw(generatorFor(slots[at].field, generators));
    if (typeof id === 'object') {
      return id.then((awaited) => {
        write(slots[at], awaited);
        return stamp(slots, generators, at + 1);
      }, unavailable);
    }
    write(slots[at], id);
  }
  return undefined;
}

function draw(generator: Generator): string | Promise<string> {
  try {
    return issueId(generator);
  } catch (error) {
    return unavailable(error);
  }
}

function write({ owner, field }: Slot, id: string): void {
  const value = field.type === 'string' ? id : field.type === 'bigint' ? BigInt(id) : Number(id);
  for (const key of field.keys) owner[key] = value;
  for (const key of field.twinKeys) owner[key] = id;
  setStamped(owner);
  // If the handler sends a plain body back, the ID must still leave as a token.
  if (field.publicId) setClass(owner, field.dto!);
}

/** Removes what a client sent for each slot. */
export function erase(slots: Slot[]): void {
  for (const { owner, field } of slots) {
    for (const key of field.keys) if (key in owner) delete owner[key];
    for (const key of field.twinKeys) if (key in owner) delete owner[key];
  }
}
