import { afterEach, describe, expect, it, jest } from '@jest/globals';
import { createGenerator } from '../../lib/core.js';
import { fault, service, serviceAt, T } from '../support/boot.js';

const original = process.env;
const withEnv = (variables, options?) => {
  process.env = { ...original, ...variables };
  return service(options);
};
afterEach(() => {
  process.env = original;
  jest.useRealTimers();
});

describe('the worker ID', () => {
  it.each([0, 1023, '17', () => 5, async () => 6])('takes %p', async (workerId) => {
    const ids = await service({ workerId });
    const expected = Number(typeof workerId === 'function' ? await workerId() : workerId);
    expect([ids.workerId, ids.parse(ids.nextId()).workerId]).toEqual([expected, expected]);
  });

  it.each([' 17 ', '017', '17\r', '"17"', '\uFEFF17', '17 - 17'])(
    'reads %j as 17',
    async (text) => {
      expect((await withEnv({ SNOWFLAKE_WORKER_ID: text })).workerId).toBe(17);
    },
  );

  it.each(['', '  ', '\r', 'HostName'])('reads %j as the hostname hash', async (text) => {
    expect((await withEnv({ SNOWFLAKE_WORKER_ID: text })).status().workerSource).toBe('hostname');
  });

  it.each([-1, 1024, 1.5, NaN, true, 'abc', '7abc', '1e2', '0x10', '12,5', '-1', '9-8', '0-1024'])(
    'refuses %p, and names it',
    async (workerId) => {
      const boot = service({ workerId });
      await expect(boot).rejects.toEqual(fault('INVALID_OPTION'));
      await expect(boot).rejects.toThrow(new RegExp(`workerId: '?${workerId}'?\\. .*1023`));
    },
  );

  it('names the variable, and says when it was not expanded', async () => {
    await expect(withEnv({ SNOWFLAKE_WORKER_ID: '${POD_INDEX}' })).rejects.toThrow(
      /SNOWFLAKE_WORKER_ID: '\$\{POD_INDEX\}'.*unexpanded/,
    );
  });

  it('prefers the option to the environment', async () => {
    expect((await withEnv({ SNOWFLAKE_WORKER_ID: '9' }, { workerId: 0 })).workerId).toBe(0);
  });
});

describe('the epoch', () => {
  it.each([
    new Date(1704067200000),
    1704067200000,
    ' 1704067200000\r',
    '2024-01-01',
    '2024-01-01t00:00:00z',
    '2024-01-01 08:00+08:00',
    '2023-12-31T19:00:00.000-05',
  ])('takes %p', async (epoch) => {
    expect((await service({ epoch })).status().epoch).toBe('2024-01-01T00:00:00.000Z');
  });

  it.each([
    [1704067200, /seconds.*1704067200000/],
    ['1704067200', /seconds/],
    [new Date(1704067200), /seconds/],
    [`${new Date().getFullYear() + 2}-01-01`, /future/],
    ['2024-01-01T00:00', /no zone/],
    ['2024-02-30', /No such date/],
    ['2024-01-01T25:00Z', /No such date/],
    ['01/02/2024', /ISO date/],
    ['20240101', /ISO date/],
    [new Date(NaN), /Invalid Date/],
    [-1, /Unix milliseconds/],
  ])('refuses %p', async (epoch, cause) => {
    await expect(service({ epoch })).rejects.toThrow(cause);
  });

  it('refuses one taken from the system clock', async () => {
    await expect(service({ epoch: Date.now() })).rejects.toThrow(/at start-up/);
  });

  it("takes one equal to a test's clock or fake timers", async () => {
    const { ids } = await serviceAt(T, { epoch: T, workerId: 0, sequenceStart: 'zero' });
    expect(ids.nextId()).toBe('0');
    jest.useFakeTimers();
    const faked = await service({ epoch: Date.now() });
    expect(faked.parse(faked.nextId()).timestamp).toBe(Date.now());
  });
});

describe('the lifetime', () => {
  const layout = { timestampBits: 28, workerBits: 22, sequenceBits: 13, timeUnitMs: 1000 };
  const options = { layout, epoch: '2016-05-20' };

  it('refuses a layout that has run out', async () => {
    await expect(service(options)).rejects.toThrow(/ran out at 2024-11-20/);
  });

  it.each([
    ['2023-06-01', []],
    ['2024-06-01', [[expect.stringMatching(/runs out on 2024-11-20/)]]],
  ])('warns only in its last year: %s', async (date, warnings) => {
    const log = { log() {}, warn: jest.fn() };
    await (await createGenerator({ ...options, clock: () => Date.parse(date) }, log)).close();
    expect(log.warn.mock.calls).toEqual(warnings);
  });
});

it('reads every variable as people type it', async () => {
  const ids = await withEnv({
    SNOWFLAKE_LAYOUT: 'TWITTER\r',
    SNOWFLAKE_DATACENTER_ID: ' 03',
    SNOWFLAKE_EPOCH: "'2024-01-01'",
    SNOWFLAKE_NAMESPACE: ' Billing\r',
  });
  expect(ids.status()).toMatchObject({ layout: 'twitter', namespace: 'billing' });
  expect(ids.status().epoch).toMatch(/^2024-01-01/);
  expect(ids.parse(ids.nextId()).datacenterId).toBe(3);
});

const bits = { timestampBits: 41, workerBits: 10, sequenceBits: 12 };
it.each([
  [{ workerID: 1 }, /Unknown option 'workerID'.*workerId/],
  [{ workerId: { from: 1 } }, /workerId.to: undefined/],
  [{ workerId: () => undefined }, /workerId\(\): undefined/],
  [{ workerId: Promise.resolve(1) }, /workerId/],
  [{ layout: 'twiter' }, /'twiter'.*classic, twitter/],
  [{ layout: 'constructor' }, /'constructor'/],
  [{ layout: { ...bits, nodeBits: 1 } }, /'layout.nodeBits'/],
  [{ layout: { ...bits, workerBits: 12 } }, /65 bits/],
  [{ layout: { ...bits, sequenceBits: undefined } }, /layout.sequenceBits/],
  [{ layout: { ...bits, order: 'up' } }, /layout.order: 'up'/],
  [{ layout: { ...bits, timeUnitMs: 0.5 } }, /layout.timeUnitMs: 0.5/],
  [{ layout: { ...bits, timeUnitMs: 60_000 } }, /past what a Date can hold/],
  [{ datacenterId: 1 }, /no datacenter field/],
  [{ layout: 'twitter', datacenterId: 32 }, /datacenterId: 32.*31/],
  [{ onClockBackwards: 'ignore' }, /'ignore'.*wait, throw, borrow-future/],
  [{ onSequenceExhausted: 1 }, /onSequenceExhausted: 1/],
  [{ maxWaitMs: Infinity }, /maxWaitMs: Infinity/],
  [{ maxDriftMs: -1 }, /maxDriftMs: -1/],
  [{ sequenceStart: 0 }, /sequenceStart: 0/],
  [{ clock: 5 }, /clock: 5/],
  [{ clock: () => new Date() }, /must give Unix milliseconds/],
  [{ clock: () => 1.7e9 }, /must give Unix milliseconds/],
  [{ namespace: 'x'.repeat(201) }, /200 bytes/],
  [{ namespace: '${APP}' }, /unexpanded/],
  [{ namespace: '${APP:-orders}' }, /unexpanded/],
  [{ isGlobal: 'yes' }, /isGlobal: 'yes'/],
  [{ name: '' }, /name: ''/],
  [7, /options: 7/],
])('refuses %j at boot', async (options, message) => {
  await expect(service(options)).rejects.toThrow(message);
});
