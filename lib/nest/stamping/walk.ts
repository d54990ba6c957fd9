import type { Type } from '@nestjs/common';
import { isObservable } from 'rxjs';
import { isData, readSafely } from './bigints.js';
import { type Fields, type IdField, type Plan, planOf, type Shape } from './plan.js';
import { state } from './state.js';

type Key = string | number;

const NO_FIELDS: IdField[] = [];

/** The class of an instance. It is not `value.constructor`, which a payload can set. */
export function classOf(value: object): Type | undefined {
  const prototype = Object.getPrototypeOf(value) as object | null;
  if (prototype === Object.prototype || !prototype || Array.isArray(value)) return undefined;
  return Object.getPrototypeOf(prototype) ? (prototype.constructor as Type) : undefined;
}

function isCollection(value: object): value is Map<unknown, unknown> | Set<unknown> {
  return value instanceof Map || value instanceof Set;
}

/** An object, and where it was found. If others may hold it too, a write goes to a copy. */
export class Place {
  readonly depth: number;
  /** The nearest DTO that holds it, and the nearest one that has a marked field. */
  readonly parentDto: Place | undefined;
  readonly markedParent: Place | undefined;

  constructor(
    private object: Fields,
    private shared = false,
    readonly parent?: Place,
    readonly key: Key = '',
    readonly shape?: Shape,
    readonly plan?: Plan,
    /** Whether it is an item of a list or a map. */
    readonly isItem = false,
  ) {
    this.depth = parent ? parent.depth + 1 : 0;
    this.parentDto = parent?.plan ? parent : parent?.parentDto;
    this.markedParent = parent?.fields.length ? parent : parent?.markedParent;
  }

  get value(): Fields {
    return this.object;
  }

  get fields(): IdField[] {
    return this.plan?.fields ?? NO_FIELDS;
  }

  get isShared(): boolean {
    return this.shared;
  }

  /** The way from the top object to one of this object's keys, as in `lines.0.id`. */
  pathTo(key: string): string {
    const keys = this.lineage().flatMap((place) => (place.parent?.shape ? place.key : []));
    return [...keys.reverse(), key].join('.');
  }

  /** This place and those that hold it, nearest first. */
  lineage(isWanted: (place: Place) => boolean = () => true): Place[] {
    const places: Place[] = [this];
    for (let up = this.parent; up && isWanted(up); up = up.parent) places.push(up);
    return places;
  }

  /** The object at this position in another copy of the payload, if that has the same form. */
  counterpartIn(top: Fields): Fields | undefined {
    const { parent, key, depth, object } = this;
    if (depth > SHALLOW) return undefined;
    const found = (parent?.shape ? parent.counterpartIn(top)?.[key] : top) as Fields | undefined;
    const isAlike = Object.isExtensible(found) && found?.length === object.length;
    return isAlike && found !== object ? found : undefined;
  }

  write({ type, keys, twinKeys }: IdField, id: string): void {
    const object = this.writable();
    object[keys[0]] = type === 'string' ? id : type === 'bigint' ? BigInt(id) : Number(id);
    // The handler of a plain payload may read the alias.
    if (keys.length > 1 && !classOf(object)) object[keys[1]] = object[keys[0]];
    for (const key of twinKeys) object[key] = id;
    if (object.constructor !== Object) state.noteStamped(object);
  }

  remove({ allKeys }: IdField): void {
    for (const key of allKeys) if (key in this.object) delete this.writable()[key];
  }

  private writable(): Fields {
    if (!this.shared) return this.object;
    for (const place of this.lineage(({ shared }) => shared).reverse()) {
      const [original, holder] = [place.object, place.parent!.object];
      place.object = copyOf(original);
      place.shared = false;
      if (holder instanceof Map) holder.set(place.key, place.object);
      else if (holder instanceof Set) holder.add(place.object).delete(original);
      else holder[place.key] = place.object;
    }
    return this.object;
  }
}

/** A shallow copy of the same class. A spread keeps an own `__proto__` key as data. */
function copyOf(value: object): Fields {
  if (Array.isArray(value)) return value.slice() as unknown as Fields;
  if (isCollection(value)) return new (classOf(value)!)(value) as Fields;
  return { __proto__: Object.getPrototypeOf(value) as unknown, ...value };
}

interface WalkOptions {
  /** Whether others may hold an object too, so that a write must go to a copy. */
  readonly isShared: (value: object) => boolean;
  /** An earlier walk of the same payload. What it found out holds for the objects that remain. */
  readonly before?: Place[];
  /** Looks under every key, and not only where DTOs are declared. */
  readonly everywhere?: boolean;
}

const ANY: Shape = { plans: [] };

/** Down to here, looking for a cycle among an object's holders costs less than a record would. */
export const SHALLOW = 32;

/** Finds the DTOs in a value, parents first. It uses no recursion, and ends on cycles. */
export class Walk {
  readonly places: Place[] = [];
  private seen: Set<object> | undefined;
  private hasCycle = false;

  constructor(
    holder: Place,
    key: Key,
    shape: Shape,
    private readonly options: WalkOptions,
  ) {
    const value = holder.value[key];
    // A gRPC stream arrives where a DTO does.
    if (!isObservable(value)) this.add(holder, key, value, shape, false);
    for (const place of this.places) this.visit(place);
  }

  private visit(place: Place): void {
    const { value, plan } = place;
    const shape = place.shape!;
    if (Array.isArray(value)) {
      for (let at = 0; at < value.length; at++) this.add(place, at, value[at], shape, true);
    } else if (!plan && isCollection(value)) {
      for (const [key, item] of value.entries()) this.add(place, key as Key, item, shape, true);
    } else if (shape.container && !place.isItem) {
      // An object that was sent in place of a list could be read as that list, or as its one item.
      const keys = Object.keys(value).filter((key) => shape.container === 'map' || /^\d/.test(key));
      for (const key of keys) this.add(place, key, value[key], shape, true);
    } else if (this.options.everywhere) {
      for (const key of Object.keys(value)) {
        const child = readSafely(value, key);
        const isBranch = plan?.branches.some((branch) => branch.key === key);
        if (!isBranch && isData(child)) this.add(place, key, child, ANY, false);
      }
    }
    if (!plan) return;
    for (const branch of plan.branches) {
      this.add(place, branch.key, value[branch.key], branch, false);
    }
  }

  private add(parent: Place, key: Key, value: unknown, shape: Shape, isItem: boolean): void {
    if (typeof value !== 'object' || !value) return;
    const { options, places } = this;
    const before = options.before?.[places.length];
    const same = before?.value === value ? before : undefined;
    if (same && !same.isShared && (same.parent === parent || !parent.shape)) {
      places.push(same);
    } else if (!ArrayBuffer.isView(value) && !this.isRepeat(value, parent)) {
      const isShared = same?.isShared ?? (options.isShared(value) || !Object.isExtensible(value));
      const plan = same?.plan ?? planAt(value as Fields, shape, parent, isItem);
      places.push(new Place(value as Fields, isShared, parent, key, shape, plan, isItem));
    }
  }

  /** An object that is used twice needs two IDs. But in a graph with cycles, each counts once. */
  private isRepeat(value: object, parent: Place): boolean {
    if (this.hasCycle || parent.depth > SHALLOW) {
      const isNew = !(this.seen ??= new Set()).has(value);
      this.seen.add(value);
      if (this.hasCycle && !isNew) return true;
      if (!this.hasCycle && isNew) return false;
    }
    let holder: Place | undefined = parent;
    while (holder && holder.value !== value) holder = holder.parent;
    if (holder) this.hasCycle = true;
    return holder !== undefined;
  }
}

/** An object's own class comes first, since a subclass may mark more than the declared type. */
function planAt(value: Fields, shape: Shape, parent: Place, isItem: boolean): Plan | undefined {
  if (Array.isArray(value) || (shape.container === 'map' && !isItem)) return undefined;
  const dto = classOf(value);
  if (dto && isCollection(value)) return undefined;
  const own = dto && planOf(dto);
  if (own && (own.fields.length > 0 || shape.planFor)) return own;
  if (!shape.planFor) return shape.plans[0] ?? own;
  return shape.planFor(value, (parent.plan ? parent : parent.parentDto!).value);
}
