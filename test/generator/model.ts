// What the library computes, in plain bigint arithmetic and with none of its shortcuts.
import fc from 'fast-check';

export const anyLayout = fc
  .record({
    datacenterBits: fc.integer({ min: 0, max: 8 }),
    workerBits: fc.integer({ min: 0, max: 32 }),
    sequenceBits: fc.oneof(fc.integer({ min: 1, max: 4 }), fc.integer({ min: 1, max: 32 })),
    shardBits: fc.oneof(fc.constant(0), fc.integer({ min: 1, max: 6 }), fc.nat(30)),
    timestampBits: fc.integer({ min: 20, max: 50 }),
    timeUnitMs: fc.constantFrom(1, 1, 7, 10, 1000),
    order: fc.constantFrom('worker-sequence', 'sequence-worker'),
  })
  .map((it) => ({ ...it, timestampBits: Math.min(it.timestampBits, 64 - lowBits(it)) }))
  .filter((it) => it.timestampBits >= 20 && it.datacenterBits + it.workerBits <= 32)
  .filter((it) => 2 ** it.timestampBits * it.timeUnitMs < 8e15);

export function lowBits(layout) {
  return layout.datacenterBits + layout.workerBits + layout.sequenceBits + layout.shardBits;
}

export function modelId(layout, { tick, datacenterId, workerId, sequence, shard = 0 }) {
  const node = [
    [datacenterId, layout.datacenterBits],
    [workerId, layout.workerBits],
  ];
  const counter = [sequence, layout.sequenceBits];
  const fields = layout.order === 'worker-sequence' ? [...node, counter] : [counter, ...node];
  fields.push([shard, layout.shardBits]);
  return fields.reduce((id, [value, bits]) => (id << BigInt(bits)) | BigInt(value), BigInt(tick));
}

/** A generator with a zero sequence start, `maxWaitMs: 0` and epoch 0. Errors are their codes. */
export class Model {
  state = { tick: -1, sequence: Infinity, clockTick: -1 };

  constructor(readonly options) {}

  take(count, now, shard) {
    const before = this.state;
    const ids = [];
    while (ids.length < count) {
      const next = this.next(now);
      if (typeof next === 'string') {
        this.state = before;
        return next;
      }
      this.state = next;
      ids.push(modelId(this.options.layout, { ...this.options, ...next, shard }));
    }
    return ids;
  }

  next(now) {
    const { layout, onClockBackwards, onSequenceExhausted, maxDriftMs } = this.options;
    const { tick, sequence, clockTick } = this.state;
    const nowTick = Math.floor(now / layout.timeUnitMs);
    const mayBorrow = (policy, target) =>
      policy === 'borrow-future' && target * layout.timeUnitMs - now <= maxDriftMs;

    if (nowTick > tick) return { tick: nowTick, sequence: 0, clockTick: nowTick };
    if (nowTick < clockTick && !mayBorrow(onClockBackwards, tick)) return 'CLOCK_BACKWARDS';
    const seen = Math.max(nowTick, clockTick);
    if (sequence + 1 < 2 ** layout.sequenceBits) {
      return { tick, sequence: sequence + 1, clockTick: seen };
    }
    const policy =
      onSequenceExhausted === 'wait' && nowTick < tick ? onClockBackwards : onSequenceExhausted;
    if (!mayBorrow(policy, tick + 1)) return 'SEQUENCE_EXHAUSTED';
    return { tick: tick + 1, sequence: 0, clockTick: seen };
  }
}
