import type { ExecutionContext } from '@nestjs/common';
import { catchError, concatMap, map, type Observable } from 'rxjs';
import { isId, type SnowflakeIdInput } from '../../format/id.js';
import type { Generators } from '../generators.js';
import { hasToJson, jsonOf, withoutBigInts } from './bigints.js';
import { classOf } from './tags.js';
import { type Field, type Fields, type Plan, planOf } from './plan.js';
import { isData, rewrite } from './rewrite.js';
import { copyOf, type Place, planAt, rootPlace, type Slot } from './slots.js';
import { stamp } from './stamp.js';
import { rethrowFor } from './unavailable.js';

/** Asks that the empty marked fields of a reply be filled. `plan` describes a plain reply. */
export interface Filling {
  readonly plan?: Plan;
}

/** Makes what a handler returns or throws fit to leave. The handler's own objects never change. */
export function prepareReplies(
  context: ExecutionContext,
  handled: Observable<unknown>,
  generators: Generators,
  filling?: Filling,
): Observable<unknown> {
  const replies = handled.pipe(
    filling
      ? concatMap((reply) => fill(reply, filling, generators))
      : map((reply) => (mayChange(reply, 0) ? finish(...copyMarked(reply), generators) : reply)),
  );
  if (context.getType() === 'http') return replies;
  return replies.pipe(catchError((error) => rethrowFor(context, error)));
}

/** Past this, a reply is probably cyclic, and is left to `rewrite`. */
const QUICK_DEPTH = 32;

const isPublic = (field: Field): boolean => field.publicId !== undefined;

/** Most replies need nothing, and this finds that out without allocating. */
function mayChange(value: unknown, depth: number): boolean {
  if (typeof value !== 'object') return typeof value === 'bigint';
  if (!isData(value)) return false;
  if (depth > QUICK_DEPTH) return true;
  if (Array.isArray(value)) {
    for (const item of value) if (mayChange(item, depth + 1)) return true;
    return false;
  }
  const dto = classOf(value);
  if (dto && planOf(dto).fields.some(isPublic)) return true;
  const isModel = hasToJson(value);
  if (isModel && mayChange(jsonOf(value), depth + 1)) return true;
  for (const key in value) {
    if (isModel ? typeof value[key] === 'bigint' : mayChange(value[key], depth + 1)) return true;
  }
  return false;
}

async function fill(reply: unknown, filling: Filling, generators: Generators): Promise<unknown> {
  const [copy, slots] = copyMarked(reply, filling);
  await stamp(slots.filter(isEmpty), generators);
  for (const { owner, field } of slots) {
    for (const key of field.twinKeys) owner[key] ||= String(owner[field.keys[0]]);
  }
  return finish(copy, slots, generators);
}

function isEmpty({ owner, field }: Slot): boolean {
  return field.keys.every((key) => (owner[key] ?? '') === '');
}

/** The reply with a copy of each object whose marked fields may change, and the slots in those. */
function copyMarked(reply: unknown, filling?: Filling): [unknown, Slot[]] {
  const slots: Slot[] = [];
  const changing = new Map<Fields, Field[]>();
  const copy = rewrite<Place>(
    reply,
    {
      inspect(value, place, follow) {
        const isList = Array.isArray(value) || place?.isMap;
        const plan = isList ? undefined : planAt(value, place);
        for (const key of Object.keys(value)) {
          const branch = plan?.branches.find((each) => each.key === key);
          const inner = branch && { branch, parent: value, isMap: branch.isMap };
          follow(key, value[key], isList ? place && { ...place, isMap: false } : inner);
        }
        const fields = plan?.fields.filter((field) => filling ?? isPublic(field)) ?? [];
        if (fields.length > 0) changing.set(value, fields);
        return fields.length > 0;
      },
      copy(value) {
        const owner = copyOf(value);
        for (const field of changing.get(value) ?? []) slots.push({ owner, field });
        return owner;
      },
      link: (owner, key, child) => void (owner[key] = child),
    },
    filling?.plan && rootPlace(filling.plan),
  );
  return [copy, slots];
}

function finish(reply: unknown, slots: Slot[], generators: Generators): unknown {
  for (const { owner, field } of slots) {
    if (!field.publicId) continue;
    for (const key of field.keys) {
      const id = (owner[key] ?? '') as SnowflakeIdInput;
      // Other text is empty, or a token that an inner interceptor has made.
      if (typeof id === 'string' && !isId(id, 64)) continue;
      owner[key] = generators.get(field.generator).toPublicId!(id, field.publicId.prefix);
    }
  }
  return withoutBigInts(reply);
}
