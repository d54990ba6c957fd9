import { afterEach, describe, expect, it, jest } from '@jest/globals';
import { fault, isRising, service, serviceAt, T } from '../support/boot.js';

const times = (count, call) => Array.from({ length: count }, call);
const YEAR_MS = 365 * 86_400_000;
const TINY = { timestampBits: 41, workerBits: 10, sequenceBits: 2 };

afterEach(() => void jest.useRealTimers());

describe('the sequence', () => {
  it('gives the 4,097th ID of a millisecond a later timestamp', async () => {
    const { ids } = await serviceAt(T, { sequenceStart: 'zero' });
    const list = times(4097, () => ids.nextId());
    expect(ids.parse(list[4095])).toMatchObject({ timestamp: T, sequence: 4095 });
    expect(ids.parse(list[4096])).toMatchObject({ timestamp: T + 1, sequence: 0 });
  });

  it('rises strictly over 1,000,000 calls', async () => {
    const ids = await service();
    const list = times(1e6, () => ids.nextBigInt());
    expect(list.every((id, at) => at === 0 || id > list[at - 1])).toBe(true);
  });

  it('stamps each ID between the readings around its call, also while ticks fill up', async () => {
    const ids = await service({ layout: TINY });
    for (let call = 0; call < 600; call++) {
      const before = Date.now();
      const id = call % 2 ? ids.nextId() : await ids.nextIdAsync();
      const after = Date.now();
      expect([before, ids.parse(id).timestamp, after].sort()[1]).toBe(ids.parse(id).timestamp);
    }
  });

  it.each([8, 16])('spreads low traffic evenly by id %% %i', async (shards) => {
    const { ids, time } = await serviceAt(T);
    const counts = Array(shards).fill(0);
    for (let n = 0; n < 1000 * shards; n++, time.now += 3) {
      counts[Number(ids.nextBigInt() % BigInt(shards))]++;
    }
    // Over six standard deviations either way.
    expect(Math.min(...counts)).toBeGreaterThan(800);
    expect(Math.max(...counts)).toBeLessThan(1200);
  });

  it('starts at 0 after a busy tick', async () => {
    const { ids, time } = await serviceAt(T);
    ids.nextIds(3000);
    time.now++;
    expect(ids.parse(ids.nextId()).sequence).toBe(0);
  });

  it('gives a number only where it is exact', async () => {
    const { ids } = await serviceAt(T, { layout: 'safe53', sequenceStart: 'zero' });
    expect(BigInt(ids.nextNumber()) + 32n).toBe(ids.nextBigInt());
    const wide = await service();
    expect(() => wide.nextNumber()).toThrow(/63 bits.*safe53/);
  });
});

describe('a batch', () => {
  it.each([-1, 1.5, NaN, '3', undefined, 1_000_001])('refuses a count of %p', async (count) => {
    const ids = await service();
    expect(() => ids.nextIds(count)).toThrow(/count.*0 to 1000000/);
  });

  it.each([[[]], [new Float64Array(2)], [new BigInt64Array(1_000_001)]])(
    'refuses to fill bad array %#',
    async (array) => {
      const ids = await service();
      expect(() => ids.fill(array)).toThrow(fault('INVALID_ARGUMENT'));
    },
  );

  it('hands out nothing when it throws, and can then have the whole tick', async () => {
    const { ids } = await serviceAt(T, { onSequenceExhausted: 'throw' });
    const array = new BigUint64Array(4097);
    expect(() => ids.fill(array)).toThrow(fault('SEQUENCE_EXHAUSTED'));
    expect(array.every((id) => id === 0n)).toBe(true);
    expect(ids.nextIds(4096)).toHaveLength(4096);
  });

  it('waits no more than maxWaitMs in all', async () => {
    const ids = await service({ layout: 'sonyflake', maxWaitMs: 30 });
    expect(() => ids.nextIds(1e6)).toThrow(fault('SEQUENCE_EXHAUSTED'));
  });
});

describe('a clock that goes back', () => {
  it('gives a new ID after T, T-1 (throws), T', async () => {
    const { ids, time } = await serviceAt(T, { onClockBackwards: 'throw' });
    const first = ids.nextBigInt();
    time.now = T - 1;
    expect(() => ids.nextId()).toThrow(fault('CLOCK_BACKWARDS'));
    time.now = T;
    expect(ids.nextBigInt()).toBe(first + 1n);
  });

  it('may flip between T and T-100', async () => {
    let reads = 0;
    const ids = await service({ clock: () => (reads++ % 2 ? T - 100 : T) });
    expect(isRising(times(20_000, () => ids.nextId()))).toBe(true);
  });

  it.each([16, 2000])('is absorbed by default when it steps %i ms', async (stepMs) => {
    const { ids, time } = await serviceAt(T);
    const first = ids.nextId();
    time.now -= stepMs;
    expect(isRising([first, ...times(10_000, () => ids.nextId())])).toBe(true);
    expect(ids.status()).toMatchObject({ healthy: true, clockSteps: 1, waits: 0 });
    expect(ids.status().driftMs).toBeGreaterThan(stepMs);
  });

  it.each(['nextId', 'nextIdAsync'])('is waited out by %s under wait', async (call) => {
    let offsetMs = 0;
    const ids = await service({ onClockBackwards: 'wait', clock: () => Date.now() + offsetMs });
    const first = ids.nextId();
    offsetMs = -200;
    const second = await ids[call]();
    expect(isRising([first, second])).toBe(true);
    expect(ids.parse(second).timestamp).toBeLessThanOrEqual(Date.now() + offsetMs);
  });

  it('throws without waiting when the step is over maxWaitMs', async () => {
    const { ids, time } = await serviceAt(T, { onClockBackwards: 'wait' });
    ids.nextId();
    time.now -= 1001;
    expect(() => ids.nextId()).toThrow(/1001 ms behind.*maxWaitMs is 1000/);
    expect(ids.status().waits).toBe(0);
  });

  it.each(['wait', 'throw'])(
    'never spins under %s once the sequence is used up',
    async (policy) => {
      const options = { onClockBackwards: policy, maxWaitMs: 20, sequenceStart: 'zero' };
      const { ids, time } = await serviceAt(T, options);
      ids.nextIds(4096);
      expect(() => ids.nextId()).toThrow(fault('SEQUENCE_EXHAUSTED'));
      time.now -= 5;
      expect(() => ids.nextId()).toThrow(fault('CLOCK_BACKWARDS'));
      await expect(ids.nextIdAsync()).rejects.toEqual(fault('CLOCK_BACKWARDS'));
    },
  );

  it('gives an error and bad health after a year ahead and back', async () => {
    const { ids, time } = await serviceAt(T + YEAR_MS);
    ids.nextId();
    time.now = T;
    expect(() => ids.nextId()).toThrow(/maxDriftMs is 10000.*restart/);
    expect(ids.status()).toMatchObject({ healthy: false, error: { code: 'CLOCK_BACKWARDS' } });
  });

  it('is not confused with ticks that were borrowed', async () => {
    const { ids } = await serviceAt(T, { layout: 'safe53', onClockBackwards: 'throw' });
    expect(isRising([...ids.nextIds(140_000).slice(-2), ids.nextId()])).toBe(true);
    expect(ids.status().clockSteps).toBe(0);
  });

  it.each([NaN, undefined, Infinity, '1735689600657'])('is refused if it reads %p', async (now) => {
    const { ids, time } = await serviceAt(T);
    time.now = now;
    expect(() => ids.nextId()).toThrow(fault('CLOCK_INVALID'));
  });
});

describe('waiting', () => {
  it('does not hang under fake timers', async () => {
    jest.useFakeTimers({ now: T });
    const ids = await service();
    const promised = await Promise.all(times(10_000, () => ids.nextIdAsync()));
    expect(isRising([...promised, ...times(10_000, () => ids.nextId())])).toBe(true);
    expect(ids.parse(promised[0]).timestamp).toBe(T);
  });

  it('waits at maxDriftMs when it borrows', async () => {
    const ids = await service({
      layout: TINY,
      onSequenceExhausted: 'borrow-future',
      maxDriftMs: 5,
    });
    const last = ids.nextIds(400).at(-1);
    expect(ids.parse(last).timestamp).toBeLessThanOrEqual(Date.now() + 5);
  });

  it('serves thousands of async calls in order while the event loop turns', async () => {
    const ids = await service({ layout: 'sonyflake' });
    let turns = 0;
    const timer = setInterval(() => turns++, 1);
    const list = await Promise.all(times(5000, () => ids.nextIdAsync()));
    clearInterval(timer);
    expect(isRising(list)).toBe(true);
    expect(turns).toBeGreaterThan(5);
    expect(ids.parse(list.at(-1)).timestamp).toBeLessThanOrEqual(Date.now());
  });

  it('refuses the calls that wait, and later ones, after shutdown', async () => {
    const { ids, time } = await serviceAt(T, { onClockBackwards: 'wait' });
    ids.nextId();
    time.now -= 500;
    const waiting = ids.nextIdAsync();
    await ids.close();
    await expect(waiting).rejects.toEqual(fault('CLOSED'));
    time.now = T;
    expect(() => ids.nextId()).toThrow(fault('CLOSED'));
  });
});

describe("a layout's end", () => {
  it.each([
    ['classic', 1288834974657 + 2 ** 41 - 1],
    ['discord', 1420070400000 + 2 ** 41 - 1],
    ['instagram', 1314220021721 + 2 ** 40 - 1],
  ])('%s stops short of bit 63 and never wraps', async (layout, lastMs) => {
    const { ids, time } = await serviceAt(lastMs, { layout });
    expect(ids.nextBigInt() >> 62n).toBe(1n);
    expect(ids.status().lastDate).toBe(new Date(lastMs).toISOString());
    expect(() => ids.nextIds(5000)).toThrow(fault('LAYOUT_EXPIRED'));
    time.now++;
    expect(() => ids.nextId()).toThrow(fault('LAYOUT_EXPIRED'));
  });
});
