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
  return new Conversion().of(reply);
}

/** Deeper than this, a reply probably has a cycle. */
const MAX_DEPTH = 32;

class Conversion {
  private hasBigInt = false;
  /** In a reply that is too deep, each object is copied once, and converted later from this list. */
  private copies: Map<Fields, Fields> | undefined = undefined;

  of(reply: unknown): unknown {
    const converted = this.convert(reply, 0);
    if (!this.copies) return converted;
    this.copies.clear();
    const root = this.convert(reply, 0);
    for (const [original, copy] of this.copies) this.convertInside(original, 0, copy);
    return this.hasBigInt ? root : reply;
  }

  private convert(value: unknown, depth: number): unknown {
    if (typeof value === 'bigint') {
      this.hasBigInt = true;
      return value.toString();
    }
    if (!isData(value)) return value;
    if (depth < MAX_DEPTH && !this.copies) return this.convertInside(value, depth + 1) ?? value;
    if (!(this.copies ??= new Map()).has(value)) this.copies.set(value, copyOf(value));
    return this.copies.get(value);
  }

  /** Makes a copy at the first change, unless it is given one. */
  private convertInside(value: Fields, depth: number, copy?: Fields): Fields | undefined {
    if (Array.isArray(value)) {
      for (let at = 0; at < value.length; at++) {
        const item: unknown = value[at];
        const converted = this.convert(item, depth);
        if (!Object.is(converted, item)) (copy ??= copyOf(value))[at] = converted;
      }
      return copy;
    }
    const json = typeof value.toJSON === 'function' ? jsonOf(value) : value;
    if (json === value || holdsData(value)) {
      for (const key in value) {
        let child: unknown;
        // The same as `readSafely`, which would cost a call for each field.
        try {
          child = value[key];
        } catch {
          continue;
        }
        if (typeof child !== 'object' && typeof child !== 'bigint') continue;
        const converted = this.convert(child, depth);
        if (converted !== child) (copy ??= copyOf(value))[key] = converted;
      }
    }
    if (json === value) return copy;
    const converted = this.convert(json, depth);
    if (!copy && Object.is(converted, json)) return undefined;
    return Object.defineProperty(copy ?? copyOf(value), 'toJSON', { value: () => converted });
  }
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

function copyOf(value: Fields): Fields {
  if (Array.isArray(value)) return value.slice() as unknown as Fields;
  const prototype = value.constructor === Object ? null : (Object.getPrototypeOf(value) as object);
  const isPlain = !prototype || !Object.getPrototypeOf(prototype);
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
