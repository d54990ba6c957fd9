import { toDecimal } from './decimal.js';
import { integerArgument, invalidArgument, refuseOtherKeys } from './error.js';
import { instantArgument, iso } from './instant.js';
import type { Layout, SnowflakeParts } from './layout.js';

/** The fields of an ID. Only the timestamp is required. */
export type PartsInput = Partial<Omit<SnowflakeParts, 'timestamp'>> & { timestamp: Date | number };

export function compose(layout: Layout, parts: PartsInput): string {
  const {
    timestamp,
    datacenterId = 0,
    workerId = 0,
    sequence = 0,
    shard = 0,
    ...rest
  } = { ...parts };
  refuseOtherKeys(rest, 'timestamp, datacenterId, workerId, sequence, shard');
  const tick = layout.tickAt(instantArgument('timestamp', timestamp));
  const ticks = 2 ** layout.timestampBits;
  if (tick < 0 || tick >= ticks) {
    const span = `${iso(layout.epoch)} to ${iso(layout.startOf(ticks) - 1)}`;
    throw invalidArgument('timestamp', timestamp, `Pass a time from ${span}.`);
  }
  const node = layout.nodeOf(
    integerArgument('datacenterId', datacenterId, 0, layout.datacenters - 1),
    integerArgument('workerId', workerId, 0, layout.workers - 1),
  );
  const id = { high: 0, low: 0 };
  integerArgument('sequence', sequence, 0, layout.idsPerTick - 1);
  layout.pack(id, tick, node, sequence, integerArgument('shard', shard, 0, layout.shards - 1));
  return toDecimal(id);
}
