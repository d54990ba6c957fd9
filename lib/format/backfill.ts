import { toDecimal } from './decimal.js';
import { integerArgument, invalidArgument, refuseOtherKeys } from './error.js';
import { instantArgument, iso } from './instant.js';
import type { Layout } from './layout.js';
import { ShardChooser, type SnowflakeShardOptions } from './shard.js';

/** The options of `backfill`. */
export interface SnowflakeBackfillOptions {
  /** A worker ID that no generator had at the times of the rows. */
  workerId: number;
  /**
   * For layouts that have the field.
   * @default the generator's own, else 0
   */
  datacenterId?: number;
}

/** Gives a new ID that carries a past time, as a `Date` or Unix milliseconds. */
export type SnowflakeBackfill = (time: Date | number, options?: SnowflakeShardOptions) => string;

/** The generator that a backfill runs beside. */
export interface LiveGenerator {
  readonly clock: () => number;
  readonly datacenterId: number;
  readonly workerId: number;
  readonly startedMs: number;
}

export function backfill(
  layout: Layout,
  options: SnowflakeBackfillOptions,
  live?: LiveGenerator,
): SnowflakeBackfill {
  const { workerId, datacenterId = live?.datacenterId ?? 0, ...rest } = { ...options };
  refuseOtherKeys(rest, 'workerId, datacenterId');
  const node = layout.nodeOf(
    integerArgument('datacenterId', datacenterId, 0, layout.datacenters - 1),
    integerArgument('workerId', workerId, 0, layout.workers - 1),
  );
  const isLive = live && node === layout.nodeOf(live.datacenterId, live.workerId);
  const lastTick = isLive ? layout.tickAt(live.startedMs) - 1 : layout.lastTick;
  const shards = new ShardChooser(layout, 0);
  const counts = new TickCounts(layout.idsPerTick);
  const id = { high: 0, low: 0 };
  let now = 0;

  return (time, shardOptions) => {
    const ms = instantArgument('time', time);
    if (ms > now) now = live ? live.clock() : Date.now();
    if (!(ms >= layout.epoch && ms <= now)) {
      throw invalidArgument('time', time, `Pass one from the epoch (${iso(layout.epoch)}) to now.`);
    }
    const tick = counts.firstWithRoom(layout.tickAt(ms));
    if (tick > lastTick) {
      const why = isLive ? `This generator has worker ID ${workerId} from` : 'The layout ends at';
      throw invalidArgument('time', time, `${why} ${iso(layout.startOf(lastTick + 1))}.`);
    }
    const shard = shards.next(shardOptions);
    layout.pack(id, tick, node, counts.take(tick), shard);
    return toDecimal(id);
  };
}

/** One Map holds 2^24 entries at most, and a table can have more distinct ticks than that. */
const MAPS = 1024;

/** How many IDs each tick has given. A full tick holds a negative number: how many ticks to skip. */
class TickCounts {
  private readonly maps = Array.from({ length: MAPS }, () => new Map<number, number>());

  constructor(private readonly idsPerTick: number) {}

  firstWithRoom(from: number): number {
    let tick = from;
    for (let skip; (skip = this.get(tick)) < 0;) {
      // Each search shortens the way for the next, so many rows of one time stay cheap.
      const next = tick - skip;
      this.set(tick, skip + Math.min(this.get(next), 0));
      tick = next;
    }
    return tick;
  }

  /** Gives the next sequence number of a tick that has room. */
  take(tick: number): number {
    const count = this.get(tick);
    this.set(tick, count + 1 < this.idsPerTick ? count + 1 : -1);
    return count;
  }

  private get(tick: number): number {
    return this.maps[tick & (MAPS - 1)].get(Math.floor(tick / MAPS)) ?? 0;
  }

  private set(tick: number, count: number): void {
    this.maps[tick & (MAPS - 1)].set(Math.floor(tick / MAPS), count);
  }
}
