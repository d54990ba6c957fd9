import { compareIds } from './compare.js';
import { toDecimal } from './decimal.js';
import { decode, encode, type SnowflakeEncoding } from './encoding.js';
import { isId, readId, type SnowflakeIdInput } from './id.js';
import type { Layout, SnowflakeParts } from './layout.js';

/** The same symbol in the ESM and CommonJS copies of the library. */
export const LAYOUT = Symbol.for('nestjs-snowflake-id/layout');

/** Reads, checks and converts the IDs of one layout. It also runs in a browser. */
export class IdCodec {
  /** @internal */
  declare readonly [LAYOUT]: Layout;

  /** @internal */
  constructor(layout: Layout) {
    hide(this, LAYOUT, layout);
    hide(this, 'isValid', this.isValid.bind(this));
  }

  /**
   * Splits an ID into its fields.
   * @example
   * ids.parse('1541815603606036480');
   * // { timestamp: 1656432460105, datacenterId: 0, workerId: 378, sequence: 0 }
   */
  parse(id: SnowflakeIdInput): SnowflakeParts {
    return this[LAYOUT].unpack(readId(id, this[LAYOUT].bits));
  }

  /** Whether a value is an ID that this layout can hold. It never throws, and needs no `this`. */
  isValid(value: unknown): boolean {
    return isId(value, this[LAYOUT].bits);
  }

  /**
   * Orders two IDs by value: -1, 0 or 1. It needs no `this`, so `sort` can take it as it is.
   * It throws `INVALID_ID` on anything that is not an ID of at most 64 bits.
   * @example
   * ['1000000000000000000', '999999999999999999'].sort(ids.compare);
   */
  compare(this: void, a: SnowflakeIdInput, b: SnowflakeIdInput): number {
    return compareIds(a, b);
  }

  /**
   * A fixed-width form that sorts as the ID does: 11 characters of base62, 13 of Crockford's
   * base32, or 16 of hex. It hides nothing: a public ID does.
   * @example
   * ids.encode('1541815603606036480', 'base62'); // '1ptWyK4WgZU'
   */
  encode(id: SnowflakeIdInput, format: SnowflakeEncoding): string {
    return encode(readId(id, this[LAYOUT].bits), format);
  }

  /**
   * The inverse of {@link encode}, as a decimal string. Base32 and hex are read in any case.
   * @example
   * ids.decode('1ptWyK4WgZU', 'base62'); // '1541815603606036480'
   */
  decode(text: string, format: SnowflakeEncoding): string {
    return toDecimal(decode(text, format, this[LAYOUT].bits));
  }
}

/** The layout of a codec or a generator. A test's fake has none. */
export function layoutOf(codec: IdCodec): Layout;
export function layoutOf(codec: object | undefined): Layout | undefined;
export function layoutOf(codec: Partial<IdCodec> | undefined): Layout | undefined {
  // A mocking library may answer every property with a function.
  return typeof codec?.[LAYOUT] === 'object' ? codec[LAYOUT] : undefined;
}

/** Sets a property that logs and `Object.keys` leave out. A `#private` one would break a Proxy. */
export function hide(owner: object, key: PropertyKey, value: unknown): void {
  Object.defineProperty(owner, key, { value, writable: true, configurable: true });
}
