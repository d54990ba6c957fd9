import { hostname } from 'node:os';
import { Controller, Get } from '@nestjs/common';
import { describe, expect, it } from '@jest/globals';
import { createGenerator, createLease } from '../../../lib/core.js';
import { SnowflakeModule, SnowflakeService } from '../../../lib/index.js';
import { compile, fault, isRising, service } from '../../support/boot.js';
import { MemoryStore } from './memory-store.js';

const durable = true;

describe('createLease', () => {
  it.each([undefined, 'redis://user:secret@host', {}, { read() {} }, MemoryStore])(
    'refuses %p, and shows only its type',
    (thing) => {
      expect(() => createLease(thing)).toThrow(/^(?!.*secret).*of type \w+.*Pass a LeaseStore/);
    },
  );

  it.each([undefined, { nowMs: '1700000000000', records: new Map() }, { nowMs: 1, records: {} }])(
    'stops the boot if the store reads %p',
    async (snapshot) => {
      const workerId = createLease({ read: async () => snapshot, swap: async () => {} });
      await expect(service({ workerId })).rejects.toThrow('read() must give { nowMs, records }');
    },
  );

  it.each([
    [{ ttl: 1 }, 'classic', /Unknown option 'lease.ttl'/],
    [{ durable: 'yes' }, 'classic', /lease.durable: 'yes'/],
    [{ ttlMs: 2999 }, 'safe53', /lease.ttlMs: 2999.*from 3000/],
    [{ range: { from: 0, to: 1024 } }, 'classic', /lease.range.to: 1024.*from 0 to 1023/],
    [{ range: { from: 9, to: 8 } }, 'classic', /lease.range.to: 8.*from 9/],
    [{ range: '8-15' }, 'classic', /lease.range: '8-15'.*object with: from, to/],
    [{ label: 'x'.repeat(101) }, 'classic', /lease.label.*up to 100 characters/],
    [{ label: 7 }, 'classic', /lease.label: 7/],
  ])('refuses the options %j', async (options, layout, message) => {
    const boot = async () => service({ layout, workerId: createLease(new MemoryStore(), options) });
    await expect(boot).rejects.toThrow(message);
  });

  it('says at boot where the lease is kept, and labels it with the host and process', async () => {
    const [store, lines] = [new MemoryStore(), []];
    const workerId = createLease(store, { durable, range: { from: 7, to: 7 } });
    const ids = await createGenerator({ workerId }, { log: (line) => lines.push(line), warn() {} });
    await ids.close();
    expect(lines[0]).toMatch(/^Worker ID 7 from a memory lease in a Map;/);
    expect(JSON.parse(store.records.get('7')).label).toBe(`${hostname()}:${process.pid}`);
  });
});

describe('after a freeze of 72 s', () => {
  @Controller()
  class Orders {
    constructor(readonly ids: SnowflakeService) {}
    @Get()
    get() {
      return this.ids.nextId();
    }
  }

  it.each([
    ["a handler's nextId()", async (_ids, url) => (await fetch(url)).text()],
    ['nextIdAsync()', (ids) => ids.nextIdAsync()],
    ['nextId() after ready()', (ids) => ids.ready().then(() => ids.nextId())],
  ])('%s has the true time', async (_name, take) => {
    const store = new MemoryStore();
    const options = { workerId: createLease(store, { durable }), clock: store.clock };
    const module = await compile({
      imports: [SnowflakeModule.forRoot(options)],
      controllers: [Orders],
    });
    const app = await module.createNestApplication().listen(0, '127.0.0.1');
    const ids = module.get(SnowflakeService);
    try {
      for (let request = 0; request < 6; request++) {
        store.offsetMs += 72_000;
        const before = store.clock();
        const id = await take(ids, `http://127.0.0.1:${app.address().port}`);
        expect(ids.parse(id).timestamp).toBeGreaterThanOrEqual(before);
      }
    } finally {
      app.close();
    }
  });
});

it('makes nextIdAsync wait for the next window in a burst, where nextId throws', async () => {
  const layout = { timestampBits: 41, workerBits: 0, sequenceBits: 1, timeUnitMs: 20 };
  const workerId = createLease(new MemoryStore(), { durable, ttlMs: 500 });
  const ids = await service({ layout, workerId });
  expect(() => ids.nextIds(200)).toThrow(fault('LEASE_EXPIRED'));
  expect(isRising(await Promise.all(Array.from({ length: 80 }, () => ids.nextIdAsync())))).toBe(
    true,
  );
});
