import { utf8 } from './decimal.js';
import { invalidArgument, show, SnowflakeError } from './error.js';
import { add, fits, WORD, type Uint64 } from './uint64.js';

/** A fixed-width text form whose order, by character code, is the order of the IDs. */
export type SnowflakeEncoding = 'base62' | 'base32' | 'hex';

/** Without its last three digits, a 64-bit value is exact in a double, in any radix from 16 up. */
const TAIL = 3;

/** Writes 64 bits in the digits of an alphabet, most significant first, and reads them back. */
export class Encoding {
  private readonly radix: number;
  private readonly tailUnit: number;
  private readonly digitCodes: Uint8Array;
  /** The value of each ASCII character, or -1. */
  private readonly values = new Int8Array(128).fill(-1);
  private readonly output: number[];

  /** `spellings` are further alphabets that are read but never written. */
  constructor(
    readonly width: number,
    readonly description: string,
    alphabet: string,
    ...spellings: string[]
  ) {
    this.radix = alphabet.length;
    this.tailUnit = this.radix ** TAIL;
    this.digitCodes = utf8(alphabet);
    this.output = Array.from({ length: width }, () => 0);
    for (const digits of [alphabet, ...spellings]) {
      utf8(digits).forEach((code, value) => (this.values[code] = value));
    }
  }

  write({ high, low }: Uint64): string {
    const { width, tailUnit } = this;
    // Long division, one word at a time.
    const upper = Math.floor(high / tailUnit);
    const carried = (high - upper * tailUnit) * WORD + low;
    const lower = Math.floor(carried / tailUnit);
    this.writeDigits(upper * WORD + lower, 0, width - TAIL);
    this.writeDigits(carried - lower * tailUnit, width - TAIL, width);
    return String.fromCharCode(...this.output);
  }

  /** Reads `width` characters from `at`. Gives false for a stray one, or a value over 64 bits. */
  read(into: Uint64, text: string, at: number): boolean {
    const end = at + this.width;
    const top = this.readDigits(text, at, end - TAIL);
    const upper = Math.floor(top / WORD);
    into.high = upper * this.tailUnit;
    into.low = 0;
    add(into, (top - upper * WORD) * this.tailUnit + this.readDigits(text, end - TAIL, end));
    return into.high < WORD;
  }

  private writeDigits(value: number, from: number, to: number): void {
    const { radix, output, digitCodes } = this;
    for (let at = to - 1; at >= from; at--) {
      const above = Math.floor(value / radix);
      output[at] = digitCodes[value - above * radix];
      value = above;
    }
  }

  /** NaN if a character is no digit. */
  private readDigits(text: string, from: number, to: number): number {
    const { radix, values } = this;
    let value = 0;
    for (let at = from; at < to; at++) {
      const code = text.charCodeAt(at);
      const digit = code < 128 ? values[code] : -1;
      if (digit < 0) return NaN;
      value = value * radix + digit;
    }
    return value;
  }
}

export const BASE62 = new Encoding(
  11,
  '0-9, A-Z and a-z',
  '0123456789ABCDEFGHIJKLMNOPQRSTUVWXYZabcdefghijklmnopqrstuvwxyz',
);

const CROCKFORD = '0123456789ABCDEFGHJKMNPQRSTVWXYZ';
const LOOK_ALIKES = ['OI', 'OL', 'oi', 'ol'];
const BASE32 = new Encoding(
  13,
  '0-9 and A-Z without U',
  CROCKFORD,
  CROCKFORD.toLowerCase(),
  ...LOOK_ALIKES,
);

const HEX = new Encoding(16, '0-9 and a-f', '0123456789abcdef', '0123456789ABCDEF');

function encodingOf(format: SnowflakeEncoding): Encoding {
  if (format === 'base62') return BASE62;
  if (format === 'base32') return BASE32;
  if (format === 'hex') return HEX;
  throw invalidArgument('format', format, 'Use one of: base62, base32, hex.');
}

export function encode(id: Uint64, format: SnowflakeEncoding): string {
  return encodingOf(format).write(id);
}

const scratch: Uint64 = { high: 0, low: 0 };

/** The value of an encoded ID of at most `bits` bits, which the next call overwrites. */
export function decode(text: string, format: SnowflakeEncoding, bits: number): Uint64 {
  const encoding = encodingOf(format);
  const { width, description } = encoding;
  const hasWidth = typeof text === 'string' && text.length === width;
  if (hasWidth && encoding.read(scratch, text, 0) && fits(scratch, bits)) return scratch;
  throw new SnowflakeError(
    'INVALID_ID',
    `Invalid ${format} ID: ${show(text)}. Use ${width} characters of ${description}, ` +
      `for a value of at most ${bits} bits.`,
  );
}
