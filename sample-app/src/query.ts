// Checks for query strings. Plain conversion would take `1e2` as a count, and a time with no zone
// as the server's local time.
import { applyDecorators } from '@nestjs/common';
import { ApiPropertyOptional } from '@nestjs/swagger';
import { Transform } from 'class-transformer';
import { IsDate, IsInt, isISO8601, IsOptional, Max, Min } from 'class-validator';

export function IsCount(maximum: number, description: string): PropertyDecorator {
  return applyDecorators(
    ApiPropertyOptional({ type: 'integer', minimum: 1, maximum, description }),
    Transform(({ value }) => (typeof value === 'string' && /^\d+$/.test(value) ? +value : value)),
    IsInt(),
    Min(1),
    Max(maximum),
  );
}

/** A date without a time means its first or last millisecond, in UTC. */
export function IsTime(edge: 'first' | 'last', description: string): PropertyDecorator {
  const timeOfDay = edge === 'first' ? 'T00:00Z' : 'T23:59:59.999Z';
  const toDate = (text: string): Date => new Date(text.includes('T') ? text : text + timeOfDay);
  const isExact = (text: unknown): boolean =>
    isISO8601(text, { strict: true }) && /^\d{4}-\d\d-\d\d(T.+(Z|[+-]\d\d:\d\d))?$/.test(`${text}`);
  return applyDecorators(
    ApiPropertyOptional({ type: 'string', description }),
    Transform(({ value }) => (isExact(value) ? toDate(value) : value)),
    IsOptional(),
    IsDate({ message: '$property must be an ISO date, or a time with a zone (write + as %2B)' }),
  );
}
