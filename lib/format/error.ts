/** The stable reasons for a {@link SnowflakeError}. */
export type SnowflakeErrorCode =
  | 'INVALID_OPTION'
  | 'INVALID_ARGUMENT'
  | 'INVALID_ID'
  | 'INVALID_PUBLIC_ID'
  | 'CLOCK_BACKWARDS'
  | 'CLOCK_INVALID'
  | 'CLOCK_SKEW'
  | 'SEQUENCE_EXHAUSTED'
  | 'LAYOUT_EXPIRED'
  | 'WORKER_ID_TAKEN'
  | 'WORKER_ID_UNAVAILABLE'
  | 'HOSTNAME_UNSAFE'
  | 'LEASE_UNREACHABLE'
  | 'LEASE_MISMATCH'
  | 'LEASE_EXPIRED'
  | 'NOT_RUNNING'
  | 'CLOSED';

const BRAND = Symbol.for('nestjs-snowflake-id/error');

/** Every error that this library throws. Branch on `code`; the message is for people. */
export class SnowflakeError extends Error {
  override readonly name = 'SnowflakeError';

  constructor(
    /** Why it was thrown. Codes do not change between releases. */
    readonly code: SnowflakeErrorCode,
    message: string,
    options?: { cause?: unknown },
  ) {
    super(message, options);
    Object.defineProperty(this, BRAND, { value: true });
  }

  /** Makes `instanceof` hold across the ESM and CommonJS copies of the library. */
  static override [Symbol.hasInstance](value: unknown): boolean {
    return typeof value === 'object' && value !== null && BRAND in value;
  }
}

/** A value as a message quotes it: on one short line, with hidden characters made visible. */
export function show(value: unknown, isNested?: boolean): string {
  if (typeof value === 'string') {
    // Quotes and backslashes stay as they are, so that a path reads as it was typed.
    const visible = value.slice(0, 60).replace(/(?! )[\p{C}\p{Z}]/gu, escape);
    return `'${visible}'${value.length > 60 ? '...' : ''}`;
  }
  if (typeof value === 'bigint') return `${value}n`;
  if (typeof value === 'function') return `[Function ${value.name}]`;
  if (typeof value !== 'object' || value === null) return String(value);
  if (isDate(value)) return value.toJSON() ?? 'Invalid Date';
  if (isNested || ArrayBuffer.isView(value)) return `[${tagOf(value)}]`;
  return Array.isArray(value)
    ? `[${value
        .slice(0, 4)
        .map((item) => show(item, true))
        .join(', ')}]`
    : `{ ${Object.entries(value).slice(0, 8).map(showEntry).join(', ')} }`;
}

const showEntry = ([key, item]: [string, unknown]): string =>
  `${show(key).replace(/^'(\w+)'$/, '$1')}: ${show(item, true)}`;

function escape(character: string): string {
  const escaped = JSON.stringify(character).slice(1, -1);
  return escaped === character ? `\\u{${character.codePointAt(0)!.toString(16)}}` : escaped;
}

/** The name of a value's built-in type. Unlike `instanceof`, it holds inside Jest's sandbox. */
const tagOf = (value: unknown): string => Object.prototype.toString.call(value).slice(8, -1);

export const isDate = (value: unknown): value is Date =>
  value instanceof Date || (typeof value === 'object' && tagOf(value) === 'Date');

export function invalidOption(name: string, value: unknown, fix: string): SnowflakeError {
  return new SnowflakeError('INVALID_OPTION', `Invalid ${name}: ${show(value)}. ${fix}`);
}

export function invalidArgument(name: string, value: unknown, fix: string): SnowflakeError {
  return new SnowflakeError('INVALID_ARGUMENT', `Invalid ${name}: ${show(value)}. ${fix}`);
}

/** Returns a call's argument if it is a whole number within bounds. */
export function integerArgument(name: string, value: number, min: number, max: number): number {
  if (Number.isInteger(value) && value >= min && value <= max) return value;
  throw invalidArgument(name, value, `Pass a whole number from ${min} to ${max}.`);
}

/** Refuses what is left of an argument after its known keys were taken out. */
export function refuseOtherKeys(rest: object, known: string): void {
  for (const key in rest) throw invalidArgument('key', key, `Use only: ${known}.`);
}
