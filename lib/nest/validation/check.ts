import { idFault, isId } from '../../format/id.js';

/** What is checked where no generator is at hand: all that is issued fits a signed BIGINT. */
export const BIGINT_BITS = 63;

export const ID_TYPES = ['string', 'bigint'] as const;

/** An ID from outside in the type asked for, or `undefined` if it is none. */
export function readInput(
  value: unknown,
  bits: number,
  type: 'string' | 'bigint',
): string | bigint | undefined {
  if (!isId(value, bits)) return undefined;
  return type === 'bigint' ? BigInt(value) : String(value);
}

export const NOT_AN_ID = 'must be a Snowflake ID';
export const NOT_A_PUBLIC_ID = 'must be a public ID';
export const NOT_FROM_CLIENT = 'is set by the server and must be left out';

/** Why {@link readInput} refused a value. It does not repeat the value, which may be huge. */
export function inputFault(subject: string, value: unknown, bits: number): string {
  return `${subject} ${NOT_AN_ID}. ${idFault(value, bits)}`;
}

/** An ID in OpenAPI. It has no example, since Swagger UI would send that for an optional one. */
export const ID_SCHEMA = { type: 'string', pattern: '^(0|[1-9][0-9]{0,19})$' } as const;

export const EXAMPLE_ID = '1785223470585921538';
