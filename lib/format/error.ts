import { inspect } from 'node:util';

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
export function show(value: unknown): string {
  return inspect(value, {
    depth: 0,
    maxStringLength: 60,
    maxArrayLength: 4,
    breakLength: Infinity,
  });
}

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
