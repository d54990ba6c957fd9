import type { LayoutOptions } from './presets.js';
import { add, WORD, type Uint64 } from './uint64.js';

/** The fields of an ID. */
export interface SnowflakeParts {
  /** When its tick began, in Unix milliseconds. */
  timestamp: number;
  /** 0 on a layout without this field. */
  datacenterId: number;
  workerId: number;
  /** Its number within the tick. */
  sequence: number;
  /** Only on a layout with `shardBits`. */
  shard?: number;
}

/** The 32 bits of an ID from bit `shift` up. */
function wordAt({ high, low }: Uint64, shift: number): number {
  // Shift counts wrap at 32, so the high word moves in two steps.
  return shift >= 32 ? high >>> (shift - 32) : (low >>> shift) | ((high << (31 - shift)) << 1);
}

/**
 * Where each field lies in an ID, and how ticks map to time. The datacenter and worker IDs are
 * neighbours in every layout; together they are the node.
 */
export class Layout implements Required<LayoutOptions> {
  readonly timestampBits: number;
  readonly datacenterBits: number;
  readonly workerBits: number;
  readonly sequenceBits: number;
  readonly shardBits: number;
  readonly timeUnitMs: number;
  readonly order: 'worker-sequence' | 'sequence-worker';

  readonly bits: number;
  readonly datacenters: number;
  readonly workers: number;
  readonly idsPerTick: number;
  /** The number of values that the shard field holds: 1 without the field. */
  readonly shards: number;
  /** The difference between two neighbouring IDs of one tick. */
  readonly sequenceStep: number;
  /** The last tick that may be issued. It leaves bit 63 clear, so IDs fit a signed BIGINT. */
  readonly lastTick: number;
  /** Equal for layouts whose IDs a worker ID keeps apart. Saved timestamps and leases store it. */
  readonly signature: string;

  private readonly nodeShift: number;
  private readonly nodeStep: number;
  private readonly nodeMask: number;
  private readonly sequenceShift: number;
  /** The difference between two neighbouring ticks, in high words. */
  private readonly highsPerTick: number;
  /** What one step of the high word is in ticks. Multiplying is faster than dividing. */
  private readonly ticksPerHigh: number;

  constructor(
    readonly name: string,
    fields: LayoutOptions,
    readonly epoch: number,
  ) {
    this.timestampBits = fields.timestampBits;
    this.datacenterBits = fields.datacenterBits ?? 0;
    this.workerBits = fields.workerBits;
    this.sequenceBits = fields.sequenceBits;
    this.shardBits = fields.shardBits ?? 0;
    this.timeUnitMs = fields.timeUnitMs ?? 1;
    this.order = fields.order ?? 'worker-sequence';

    const nodeBits = this.datacenterBits + this.workerBits;
    const { order, sequenceBits, shardBits } = this;
    const tickShift = nodeBits + sequenceBits + shardBits;
    this.bits = this.timestampBits + tickShift;
    this.nodeShift = shardBits + (order === 'worker-sequence' ? sequenceBits : 0);
    this.sequenceShift = shardBits + (order === 'worker-sequence' ? 0 : nodeBits);

    this.datacenters = 2 ** this.datacenterBits;
    this.workers = 2 ** this.workerBits;
    this.idsPerTick = 2 ** this.sequenceBits;
    this.shards = 2 ** shardBits;
    this.nodeMask = (2 ** nodeBits - 1) | 0;
    this.nodeStep = 2 ** this.nodeShift;
    this.sequenceStep = 2 ** this.sequenceShift;
    this.highsPerTick = 2 ** (tickShift - 32);
    this.ticksPerHigh = 2 ** (32 - tickShift);
    this.lastTick = 2 ** Math.min(this.timestampBits, 63 - tickShift) - 1;
    // A shard field next to the sequence moves no other field, so the two count as one.
    const isSplit = order === 'sequence-worker' && shardBits > 0;
    const rest = isSplit ? `${sequenceBits}-${shardBits}` : sequenceBits + shardBits;
    this.signature = `${epoch}-${this.timeUnitMs}ms-${order}-${nodeBits}-${rest}`;
  }

  /** Whether both make the same IDs for equally long, so that they can share one sequence. */
  equals({ signature, shardBits, lastTick }: Layout): boolean {
    return (
      signature === this.signature && shardBits === this.shardBits && lastTick === this.lastTick
    );
  }

  /** The last millisecond at which IDs can be issued. */
  get lastMs(): number {
    return this.startOf(this.lastTick + 1) - 1;
  }

  tickAt(ms: number): number {
    const elapsedMs = ms - this.epoch;
    return Math.floor(this.timeUnitMs === 1 ? elapsedMs : elapsedMs / this.timeUnitMs);
  }

  startOf(tick: number): number {
    return this.epoch + tick * this.timeUnitMs;
  }

  nodeOf(datacenterId: number, workerId: number): number {
    return datacenterId * this.workers + workerId;
  }

  /** The caller has checked that each field fits. */
  pack(into: Uint64, tick: number, node: number, sequence: number, shard: number): void {
    // Scaling by a power of two is exact in a double, however large the product.
    const high = tick * this.highsPerTick;
    into.high = Math.floor(high);
    into.low = (high - into.high) * WORD;
    add(into, node * this.nodeStep + sequence * this.sequenceStep + shard);
  }

  unpack(id: Uint64): SnowflakeParts {
    const { ticksPerHigh } = this;
    const tick = Math.floor(id.high * ticksPerHigh) + Math.floor((id.low / WORD) * ticksPerHigh);
    const node = (wordAt(id, this.nodeShift) & this.nodeMask) >>> 0;
    const parts: SnowflakeParts = {
      timestamp: this.startOf(tick),
      datacenterId: this.datacenterBits === 0 ? 0 : node >>> this.workerBits,
      workerId: (node & (this.workers - 1)) >>> 0,
      sequence: (wordAt(id, this.sequenceShift) & (this.idsPerTick - 1)) >>> 0,
    };
    if (this.shardBits > 0) parts.shard = id.low & (this.shards - 1);
    return parts;
  }
}
