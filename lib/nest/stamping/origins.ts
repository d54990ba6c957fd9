// Pipes copy, change and reorder what was sent, so an object's position does not say where it began.
import type { Fields } from './plan.js';
import { classOf, type Dto } from './walk.js';

/** For each DTO that the pipes gave, the object that was sent, if that is certain. */
export function originsOf(piped: Dto[], sent: Dto[]): (Fields | undefined)[] {
  const isUnmoved = (dto: Dto, at: number): boolean =>
    dto.object === sent[at]?.object ||
    (dto.path === sent[at]?.path &&
      // An instance is stamped in place, wherever it is now.
      !classOf(sent[at].object) &&
      (dto.path === '' || isCopy(dto.object, sent[at].object)));
  const origins = piped.every(isUnmoved) ? sent : matchByContent(piped, sent);
  return piped.map(({ plan }, at) => (origins[at]?.plan === plan ? origins[at].object : undefined));
}

/** Whether a value is the same as the original, less any keys that a pipe has stripped. */
function isCopy(value: unknown, original: unknown, depth = 0): boolean {
  if (value === original || value === undefined) return true;
  if (depth > 8 || Object(value) !== value || Object(original) !== original) return false;
  for (const key in value as Fields) {
    if (!isCopy((value as Fields)[key], (original as Fields)[key], depth + 1)) return false;
  }
  return true;
}

/** Tells the items of a list apart by the fields that the pipes have changed in none of them. */
function matchByContent(piped: Dto[], sent: Dto[]): (Dto | undefined)[] {
  const placeOf = ({ path }: Dto): string => path.replace(/\d+\./g, '');
  const fieldsOf = (dto: Dto): string[][] =>
    Object.entries(dto.object)
      .filter(([, value]) => Object(value) !== value)
      .map(([key, value]) => [placeOf(dto) + key, String(value)]);
  const known = new Set(sent.flatMap(fieldsOf).map(String));
  const isIntact = new Map<string, boolean>();
  for (const field of piped.flatMap(fieldsOf)) {
    isIntact.set(field[0], isIntact.get(field[0]) !== false && known.has(String(field)));
  }
  const contentOf = (dto: Dto, parent: Dto | undefined): string => {
    const fields = fieldsOf(dto).filter(([name]) => dto.path && isIntact.get(name));
    return JSON.stringify([parent?.path, placeOf(dto), fields.sort()]);
  };

  const inPlace = new Map(sent.map((dto) => [dto.object, dto]));
  const pipedObjects = new Set(piped.map(({ object }) => object));
  const candidates = new Map<string, Dto[]>();
  for (const dto of sent.filter(({ object }) => !pipedObjects.has(object)).reverse()) {
    const content = contentOf(dto, dto.parent);
    if (!candidates.get(content)?.push(dto)) candidates.set(content, [dto]);
  }
  const origins = new Map<Dto | undefined, Dto | undefined>();
  for (const dto of piped) {
    const alike = candidates.get(contentOf(dto, origins.get(dto.parent))) ?? [];
    const isCertain = alike.length === 1 || isCopy(dto.object, alike.at(-1)?.object);
    origins.set(dto, inPlace.get(dto.object) ?? (isCertain ? alike.pop() : undefined));
  }
  return [...origins.values()];
}
