/** The bit fields of a custom layout, 64 bits at most. The timestamp is always the highest. */
export interface LayoutOptions {
  /** Width of the timestamp, which counts ticks since the epoch. */
  timestampBits: number;
  /**
   * Width of the datacenter ID, which lies just above the worker ID.
   * @default 0
   */
  datacenterBits?: number;
  /** Width of the worker ID. */
  workerBits: number;
  /** Width of the counter within one tick. */
  sequenceBits: number;
  /**
   * Width of the shard field, which is the lowest and holds the low bits of a `shardKey`.
   * @default 0
   */
  shardBits?: number;
  /**
   * Length of a tick.
   * @default 1
   */
  timeUnitMs?: number;
  /**
   * The fields below the timestamp, from high to low.
   * @default 'worker-sequence'
   */
  order?: 'worker-sequence' | 'sequence-worker';
}

const TWITTER_EPOCH = 1288834974657;

// prettier-ignore
export const PRESETS = {
  classic:        { timestampBits: 41, workerBits: 10, sequenceBits: 12, epoch: TWITTER_EPOCH },
  twitter:        { timestampBits: 41, workerBits: 5,  sequenceBits: 12, epoch: TWITTER_EPOCH, datacenterBits: 5 },
  discord:        { timestampBits: 42, workerBits: 5,  sequenceBits: 12, epoch: 1420070400000, datacenterBits: 5 },
  instagram:      { timestampBits: 41, workerBits: 13, sequenceBits: 10, epoch: 1314220021721 },
  sonyflake:      { timestampBits: 39, workerBits: 16, sequenceBits: 8,  epoch: 1409529600000, timeUnitMs: 10, order: 'sequence-worker' },
  shardingsphere: { timestampBits: 41, workerBits: 10, sequenceBits: 12, epoch: 1477958400000 },
  safe53:         { timestampBits: 32, workerBits: 5,  sequenceBits: 16, epoch: 946684800000,  timeUnitMs: 1000, order: 'sequence-worker' },
  seconds58:      { timestampBits: 32, workerBits: 10, sequenceBits: 16, epoch: 1577836800000, timeUnitMs: 1000 },
  sharded:        { timestampBits: 41, workerBits: 10, sequenceBits: 6,  epoch: TWITTER_EPOCH, shardBits: 6 },
} satisfies Record<string, LayoutOptions & { epoch: number }>;

/** The name of a built-in layout. */
export type LayoutName =
  | 'classic'
  | 'twitter'
  | 'discord'
  | 'instagram'
  | 'sonyflake'
  | 'shardingsphere'
  | 'safe53'
  | 'seconds58'
  | 'sharded';
