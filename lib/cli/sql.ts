import { iso } from '../format/instant.js';
import type { Layout } from '../format/layout.js';

/** Expressions that give the time of a BIGINT column named `id`, whatever the session's zone. */
export function timeSqlOf(layout: Layout): { PostgreSQL: string; MySQL: string } {
  const epoch = `TIMESTAMP '${iso(layout.epoch).replace('T', ' ').replace('Z', '')}'`;
  const ticks = `(id >> ${layout.bits - layout.timestampBits})`;
  const { timeUnitMs } = layout;
  return {
    PostgreSQL: `(${epoch} + ${ticks} * INTERVAL '${timeUnitMs} ms') AT TIME ZONE 'UTC'`,
    // FROM_UNIXTIME would follow the session's zone, and ends in 2038 on many servers.
    MySQL: `${epoch} + INTERVAL ${ticks} * ${timeUnitMs * 1000} MICROSECOND`,
  };
}
