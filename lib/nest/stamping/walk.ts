import type { Type } from '@nestjs/common';
import { isObservable } from 'rxjs';
import { isData, readSafely } from './bigints.js';
import { badRequest } from './errors.js';
import { type Fields, type Plan, planOf, type Shape } from './plan.js';

/** How many objects and lists may lie within each other. This also ends a cycle in a payload. */
const MAX_DEPTH = 500;

const ANY: Shape = { plans: [] };

/** An object that has marked fields. */
export interface Dto {
  readonly object: Fields;
  readonly plan: Plan;
  /** Where it is, as in `lines.0.`. This is empty for the top object. */
  readonly path: string;
  /** The nearest object above it that has marked fields. */
  readonly parent: Dto | undefined;
}

/** The class of an instance. It is not `value.constructor`, which a payload can set. */
export function classOf(value: object): Type | undefined {
  const prototype = Object.getPrototypeOf(value) as object | null;
  if (prototype === Object.prototype || !prototype || Array.isArray(value)) return undefined;
  return Object.getPrototypeOf(prototype) ? (prototype.constructor as Type) : undefined;
}

/** A shallow copy of the same class. A spread keeps an own `__proto__` key as data. */
export function copyOf(value: Fields): Fields {
  if (Array.isArray(value)) return value.slice() as unknown as Fields;
  return { __proto__: Object.getPrototypeOf(value) as unknown, ...value };
}

/** Finds the DTOs in a value, parents first, and makes each of them safe to write to. */
export class Walk {
  readonly dtos: Dto[] = [];
  private depth = 0;

  /**
   * `isOwn` says that nobody else holds an object. Any other DTO is copied, with all that holds it.
   * `before` is from an earlier walk, and holds for the objects that a pipe has left in place.
   * `seen` is given for a reply, which is searched under every key and may have cycles.
   */
  constructor(
    private readonly isOwn: (value: Fields) => boolean,
    private readonly before: Dto[] = [],
    private readonly seen?: Map<unknown, unknown>,
  ) {}

  /** Returns the value, or the copy of it that the DTOs are in. */
  through(value: unknown, shape: Shape): unknown {
    // A gRPC stream arrives where a DTO does.
    return isObservable(value) ? value : this.visit(value, shape, {}, '', undefined);
  }

  private visit(value: unknown, shape: Shape, holder: Fields, path: string, parent?: Dto): unknown {
    if (typeof value !== 'object' || !value || ArrayBuffer.isView(value)) return value;
    if (this.seen?.has(value)) return this.seen.get(value);
    if (++this.depth > MAX_DEPTH) throw badRequest(`DTOs are nested over ${MAX_DEPTH} levels deep`);
    this.seen?.set(value, value);
    const result = this.enter(value as Fields, shape, holder, path, parent);
    this.seen?.set(value, result);
    this.depth--;
    return result;
  }

  private enter(value: Fields, shape: Shape, holder: Fields, path: string, parent?: Dto): unknown {
    const item = shape.item ?? shape;
    if (value instanceof Map || value instanceof Set) {
      const items = [...value.entries()].map(([key, each], at): [unknown, unknown] => {
        return [key, this.visit(each, item, holder, `${path}${at}.`, parent)];
      });
      return value instanceof Map ? new Map(items) : new Set(items.map(([, each]) => each));
    }
    const isList = Array.isArray(value);
    const earlier = this.before[this.dtos.length] as Dto | undefined;
    const isKnown = earlier?.object === value;
    const plan = isKnown ? earlier.plan : isList ? undefined : planAt(value, shape, holder);
    let object = value;
    if (plan?.fields.length) {
      if (!isKnown) object = this.writable(value);
      this.dtos.push((parent = { object, plan, path, parent }));
    }
    const descend = (key: string | number, child: unknown, inner: Shape, above: Fields): void => {
      const result = this.visit(child, inner, above, `${path}${key}.`, parent);
      if (Object.is(result, child)) return;
      if (object === value && !plan?.fields.length) object = this.writable(value);
      object[key] = result;
    };

    if (isList) value.forEach((child, at) => descend(at, child, item, holder));
    else if (shape.item) {
      // An object that was sent in place of a list could be read as that list, or as its one item.
      const keys = Object.keys(value).filter((key) => shape.isMap || /^\d/.test(key));
      for (const key of keys) descend(key, value[key], item, holder);
    }
    for (const branch of plan?.branches ?? [])
      descend(branch.key, value[branch.key], branch, value);
    for (const key of this.seen && !isList ? Object.keys(value) : []) {
      const child = readSafely(value, key);
      if (isData(child)) descend(key, child, ANY, value);
    }
    return object;
  }

  private writable(value: Fields): Fields {
    return this.isOwn(value) && Object.isExtensible(value) ? value : copyOf(value);
  }
}

/** An object's own class comes first, since a subclass may mark more than the declared type. */
function planAt(value: Fields, shape: Shape, holder: Fields): Plan | undefined {
  if (shape.isMap) return undefined;
  const dto = classOf(value);
  const own = dto && planOf(dto);
  if (own && (own.fields.length > 0 || shape.planFor)) return own;
  return shape.planFor ? shape.planFor(value, holder) : (shape.plans[0] ?? own);
}
