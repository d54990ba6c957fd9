import { invalidArgument, isDate } from './error.js';

/** The last instant that a `Date` can hold. */
export const MAX_DATE_MS = 8.64e15;

const ISO = /^(\d{4}-\d\d-\d\d)(?:[T ](\d\d:\d\d(?::\d\d(?:\.\d+)?)?) ?(Z|[+-]\d\d(?::?\d\d)?)?)?$/;

export function iso(ms: number): string {
  return Math.abs(ms) <= MAX_DATE_MS ? new Date(ms).toISOString() : String(ms);
}

/** Unix milliseconds from a call's `Date` or number. */
export function instantArgument(name: string, value: Date | number): number {
  const ms = isDate(value) ? value.getTime() : value;
  if (Number.isFinite(ms)) return ms;
  throw invalidArgument(name, value, 'Pass a valid Date or Unix milliseconds.');
}

/** Unix milliseconds from a time as a person gives it. `refuse` is told what is wrong. */
export function readInstant(value: unknown, refuse: (fix: string) => never): number {
  const forms = 'Use a Date, Unix milliseconds, an ISO date or an ISO time with a zone.';
  if (isDate(value)) return readInstant(value.getTime(), refuse);

  if (typeof value === 'number' || (typeof value === 'string' && /^\d+$/.test(value))) {
    const ms = Number(value);
    if (!Number.isInteger(ms) || ms < 0 || ms > MAX_DATE_MS) refuse(forms);
    if (ms >= 1e8 && ms < 1e11) refuse(`It looks like Unix seconds. Use milliseconds: ${ms}000.`);
    // Eight digits as text are a date without its dashes far more often than a time in 1970.
    if (typeof value === 'string' && ms > 0 && ms < 1e8) refuse(forms);
    return ms;
  }

  const match = typeof value === 'string' ? ISO.exec(value.toUpperCase()) : null;
  if (!match) refuse(forms);
  const [, date, time, zone] = match;
  if (time && !zone) refuse('It has no zone, so hosts could read it differently. Add Z for UTC.');
  const offset = zone?.length === 3 ? `${zone}:00` : zone;
  const ms = Date.parse(time ? `${date}T${time}${offset}` : date);
  // Date.parse rolls 30 February over into March.
  if (Number.isNaN(ms) || !iso(Date.parse(date)).startsWith(date)) refuse('No such date or time.');
  return ms;
}
