import { StreamableFile } from '@nestjs/common';
import type { Fields } from './plan.js';

/** Whether to look inside: not a date, binary data, a stream, a promise or the like. */
export function isData(value: unknown): value is Fields {
  if (typeof value !== 'object' || value === null) return false;
  if (value.constructor === Object || Array.isArray(value)) return true;
  if (value instanceof Date) return false;
  const { pipe, then } = value as Fields;
  return (
    Object.prototype.toString.call(value) === '[object Object]' &&
    typeof pipe !== 'function' &&
    typeof then !== 'function' &&
    !(Symbol.asyncIterator in value) &&
    !(value instanceof StreamableFile)
  );
}

/** If a getter throws, that is for the serializer to report. It may never read it. */
export function readSafely(value: Fields, key: string): unknown {
  try {
    return value[key];
  } catch {
    return undefined;
  }
}

/** A reply with each bigint as a string. Only the objects that hold one are copied. */
export function withoutBigInts(reply: unknown): unknown {
  try {
    return convert(reply, 0);
  } catch (error) {
    if (error !== TOO_DEEP) throw error;
    return convertGraph(reply as Fields);
  }
}

/** Deeper than this, a reply probably has a cycle. */
const MAX_DEPTH = 32;
const TOO_DEEP = new RangeError('The reply is too deep for one pass.');

function convert(value: unknown, depth: number): unknown {
  if (typeof value === 'bigint') return value.toString();
  if (!isData(value)) return value;
  if (depth > MAX_DEPTH) throw TOO_DEEP;
  if (Array.isArray(value)) return convertList(value, depth + 1);
  if (typeof value.toJSON !== 'function') return convertFields(value, depth + 1);

  const json = jsonOf(value);
  if (json === value) return convertFields(value, depth + 1);
  const converted = convert(json, depth + 1);
  const fields = holdsData(value) ? convertFields(value, depth + 1) : value;
  if (Object.is(converted, json) && fields === value) return value;
  return withJson(fields === value ? copyOf(value) : fields, converted);
}

function convertList(list: unknown[], depth: number): unknown[] {
  let copy: unknown[] | undefined;
  for (let at = 0; at < list.length; at++) {
    const item = list[at];
    if (typeof item !== 'object' && typeof item !== 'bigint') continue;
    const converted = convert(item, depth);
    if (converted !== item) (copy ??= list.slice())[at] = converted;
  }
  return copy ?? list;
}

function convertFields(value: Fields, depth: number): Fields {
  let copy: Fields | undefined;
  for (const key in value) {
    let child: unknown;
    // The same as `readSafely`. V8 makes the read fast only when it stands in this loop.
    try {
      child = value[key];
    } catch {
      continue;
    }
    if (typeof child !== 'object' && typeof child !== 'bigint') continue;
    const converted = convert(child, depth);
    if (converted !== child) (copy ??= copyOf(value))[key] = converted;
  }
  return copy ?? value;
}

/** For a reply with cycles or great depth. If it holds a bigint, every object in it is copied. */
function convertGraph(root: Fields): unknown {
  const graph = new Map<unknown, [key: string | undefined, child: unknown][]>([[root, []]]);
  let hasBigInt = false;
  for (const [object, edges] of graph) {
    const value = object as Fields;
    const json = typeof value.toJSON === 'function' ? jsonOf(value) : value;
    if (json !== value) edges.push([undefined, json]);
    if (json === value || holdsData(value)) {
      for (const key of Object.keys(value)) edges.push([key, readSafely(value, key)]);
    }
    for (const [, child] of edges) {
      hasBigInt ||= typeof child === 'bigint';
      if (isData(child) && !graph.has(child)) graph.set(child, []);
    }
  }
  if (!hasBigInt) return root;
  const copies = new Map([...graph.keys()].map((value) => [value, copyOf(value as Fields)]));
  for (const [value, copy] of copies) {
    for (const [key, child] of graph.get(value)!) {
      const converted = typeof child === 'bigint' ? child.toString() : (copies.get(child) ?? child);
      if (key === undefined) withJson(copy, converted);
      else if (converted !== child) copy[key] = converted;
    }
  }
  return copies.get(root);
}

function jsonOf(model: Fields): unknown {
  try {
    return (model.toJSON as () => unknown)();
  } catch {
    return undefined;
  }
}

/** The own fields of an ORM's model can be its machinery, which reaches the whole driver. */
function holdsData(model: Fields): boolean {
  return Object.keys(model).some((key) => typeof readSafely(model, key) === 'bigint');
}

function withJson(copy: Fields, json: unknown): Fields {
  return Object.defineProperty(copy, 'toJSON', { value: () => json, configurable: true });
}

function copyOf(value: Fields): Fields {
  if (Array.isArray(value)) return value.slice() as unknown as Fields;
  const prototype = Object.getPrototypeOf(value) as object | null;
  const isPlain = prototype === Object.prototype || !prototype || !Object.getPrototypeOf(prototype);
  try {
    return isPlain ? { ...value } : Object.assign(standInFor(value, prototype), value);
  } catch {
    // A getter threw, so it is copied without being read.
    const members = Object.getOwnPropertyDescriptors(value);
    for (const member of Object.values(members)) if ('value' in member) member.writable = true;
    return Object.defineProperties(isPlain ? {} : standInFor(value, prototype), members);
  }
}

const standIns = new WeakMap<object, new (original: Fields) => object>();

/**
 * An empty object of an instance's class, without which `@Exclude()` would be lost. The getters and
 * methods of that class run on the original, which has the private fields and the real bigints.
 */
function standInFor(original: Fields, prototype: object): Fields {
  if (!standIns.has(prototype)) standIns.set(prototype, standInClass(prototype));
  return new (standIns.get(prototype)!)(original) as Fields;
}

function standInClass(prototype: object): new (original: Fields) => object {
  return class StandIn {
    readonly #original: Fields;

    constructor(original: Fields) {
      this.#original = original;
    }

    static {
      Object.setPrototypeOf(this.prototype, prototype);
      Reflect.deleteProperty(this.prototype, 'constructor');
      // With `__proto__` among them, an own key of that name is copied as data.
      for (const key of ['__proto__', ...membersOf(prototype)]) {
        Object.defineProperty(this.prototype, key, {
          configurable: true,
          get(this: StandIn): unknown {
            const member = this.#original[key];
            if (typeof member !== 'function') return withoutBigInts(member);
            return (...args: unknown[]) => withoutBigInts(member.apply(this.#original, args));
          },
          set(this: StandIn, value: unknown): void {
            const flags = { writable: true, enumerable: true, configurable: true };
            Object.defineProperty(this, key, { value, ...flags });
          },
        });
      }
    }
  };
}

function membersOf(prototype: object): string[] {
  const parent = Object.getPrototypeOf(prototype) as object | null;
  if (!parent) return [];
  const own = Object.getOwnPropertyNames(prototype).filter((key) => key !== 'constructor');
  return [...own, ...membersOf(parent)];
}
