import { describe, expect, it } from '@jest/globals';
import { fault } from '../../support/boot.js';
import {
  freeze,
  HOUR_MS,
  issueFor,
  leadOf,
  newWorld,
  recordOf,
  settled,
  start,
} from './virtual.js';

const statesIn = ({ lines }) => lines.flatMap((line) => / is (\w+):/.exec(line)?.[1] ?? []);

describe('boot', () => {
  it('outlasts a store that refuses connections at first, and says once that it waits', async () => {
    const world = newWorld();
    const node = await start(world, { refusedUntil: world.now + 12_000 });
    expect(node.ids.status().lease).toBe('held');
    expect(node.lines.filter((line) => /Waiting for .*ECONNREFUSED/.test(line))).toHaveLength(1);
  });

  it.each([
    ['refusedUntil', 'ECONNREFUSED'],
    ['cutUntil', 'no reply in 10000 ms'],
  ])('gives up within 21 s (%s)', async (field, reason) => {
    const world = newWorld();
    const { now } = world;
    const boot = start(world, { [field]: Infinity });
    await expect(boot).rejects.toEqual(fault('LEASE_UNREACHABLE'));
    await expect(boot).rejects.toThrow(reason);
    expect(world.now - now).toBeLessThanOrEqual(21_000);
  });

  it('gives up on a worker ID that was last used far ahead of the clock', async () => {
    const world = newWorld({ workerBits: 0 });
    const slot = { holder: 'h', fromMs: 0, untilMs: world.now + HOUR_MS, released: true };
    world.server.set('0', JSON.stringify(slot));
    await expect(start(world)).rejects.toThrow(/still starts \d+ ms too far ahead/);
    expect(recordOf(world, 0)).toMatchObject({ untilMs: slot.untilMs, released: true });
  });

  it('names a store that drops its writes', async () => {
    const world = newWorld();
    world.server.swap = () => {};
    await expect(start(world)).rejects.toThrow('its reads do not show what was written');
  });
});

it('asks the store 1.5 times a second', async () => {
  const world = newWorld();
  const node = await settled(world);
  const { calls } = world.server;
  await issueFor(world, [node], 60_000);
  expect(world.server.calls - calls).toBe(90);
});

describe('late replies', () => {
  it.each([3000, 5000, 9000])('keep IDs coming when each call takes %d ms', async (ms) => {
    const world = newWorld();
    const node = await settled(world);
    node.latencyMs = ms / 2;
    await issueFor(world, [node], 150_000);
    expect(statesIn(node)).not.toContain('retrying');
  });

  it('keep IDs coming at 1900 ms from a store that cannot say when it restarts', async () => {
    const world = newWorld();
    world.server.incarnation = undefined;
    const node = Object.assign(await settled(world), { latencyMs: 950 });
    await issueFor(world, [node], 150_000);
    expect(node.ids.status().healthy).toBe(true);
  });

  it('let a holder boot', async () => {
    const world = newWorld();
    await issueFor(world, [await start(world, { latencyMs: 1500 })], 10_000);
    expect(world.nodes[0].ids.status().healthy).toBe(true);
  });

  it.each([2100, 11_000])('keep IDs coming while jobs block for %d ms at a time', async (ms) => {
    const world = newWorld();
    const node = await settled(world);
    for (let count = 0; count < 80; count++) {
      await freeze(world, node, ms);
      await world.pass(0);
      expect(leadOf(world, node)).toBeGreaterThan(-6 * ms);
    }
  });
});

describe('after a freeze', () => {
  it.each([7000, 72_000, 24 * HOUR_MS])('of %d ms, each request gets the true time', async (ms) => {
    const world = newWorld();
    const node = await settled(world);
    for (let request = 0; request < 6; request++) {
      await freeze(world, node, ms);
      expect(await world.timeOf(node.keeper.pendingRenewal())).toBeLessThan(20);
      expect(leadOf(world, node)).toBe(0);
    }
  });

  it.each([1200, 3000])('of %d ms between short requests, none lags', async (ms) => {
    const world = newWorld();
    const node = await settled(world, { latencyMs: 5 });
    for (let request = 0; request < 40; request++) {
      await freeze(world, node, ms);
      await world.timeOf(node.keeper.pendingRenewal());
      expect(leadOf(world, node)).toBe(0);
      await world.pass(1);
    }
  });

  it.each([
    ['fails', 'refusedUntil'],
    ['is never answered', 'cutUntil'],
  ])('a request outlasts a first try that %s', async (_name, field) => {
    const world = newWorld();
    const node = await settled(world);
    await freeze(world, node, 72_000);
    node[field] = world.now + 300;
    expect(await world.timeOf(node.keeper.pendingRenewal())).toBeLessThan(1000);
    expect(leadOf(world, node)).toBe(0);
  });

  it('in the middle of a renewal, a request does not settle for the stale reply', async () => {
    const world = newWorld();
    const node = await settled(world);
    await world.pass(2000, () => node.keeper.isRenewing);
    await world.pass(1);
    await freeze(world, node, 72_000);
    await world.timeOf(node.keeper.pendingRenewal());
    expect(leadOf(world, node)).toBe(0);
  });

  it('a request gets the true time under another worker ID if the slot was handed on', async () => {
    const world = newWorld({ workerBits: 1 });
    const node = await settled(world);
    const { workerId } = node.ids;
    node.pausedUntil = Infinity;
    await world.pass(20_000);
    await start(world, { lease: { range: { from: workerId, to: workerId } } });
    node.pausedUntil = 0;
    await world.timeOf(node.keeper.pendingRenewal());
    expect([node.ids.workerId, leadOf(world, node)]).toEqual([1 - workerId, 0]);
    expect(node.lines).toContain(`The lease moved from worker ID ${workerId} to ${1 - workerId}.`);
  });

  it('only the first requests wait for a store that is down, and for 2 s', async () => {
    const world = newWorld();
    const node = await settled(world);
    await freeze(world, node, 72_000);
    node.cutUntil = Infinity;
    expect(await world.timeOf(node.keeper.pendingRenewal())).toBe(2000);
    expect(node.keeper.pendingRenewal()).toBeUndefined();
    expect(() => node.ids.nextId()).toThrow(fault('LEASE_EXPIRED'));
  });
});

describe('an outage', () => {
  it.each([{ refusedUntil: Infinity }, { cutUntil: Infinity }, { latencyMs: 1500 }])(
    'holds up no request (%p)',
    async (trouble) => {
      const world = newWorld();
      const node = Object.assign(await settled(world), trouble);
      for (let count = 0; count < 800; count++, await world.pass(100)) {
        expect(node.keeper.pendingRenewal()).toBeUndefined();
      }
    },
  );

  it('logs each state once, and ends when the store is back', async () => {
    const world = newWorld();
    const node = await settled(world);
    node.refusedUntil = world.now + 80_000;
    await issueFor(world, [node], 60_000);
    await world.pass(21_000);
    expect(statesIn(node)).toEqual(['retrying', 'reserve', 'expired', 'held']);
    expect(leadOf(world, node)).toBe(0);
  });
});

it('makes a burst that has used up its window wait for the next, at a bounded rate', async () => {
  const world = newWorld({ sequenceBits: 1 }, { maxDriftMs: 20_000 });
  const node = await settled(world);
  const { now } = world;
  const { calls } = world.server;
  for (let count = 0; count < 40_000; count++) {
    const renewal = node.keeper.pendingRenewal();
    if (renewal) expect(await world.timeOf(renewal)).toBeLessThan(600);
    node.ids.nextId();
  }
  expect((world.server.calls - calls) / ((world.now - now) / 1000)).toBeLessThan(8);
});

it('grows a first window as fast as a seed script that awaits its inserts uses it', async () => {
  const world = newWorld({ sequenceBits: 6, shardBits: 6 });
  const { ids } = await start(world);
  for (let batch = 0; batch < 200; batch++, await world.pass(20)) ids.nextIds(1000);
  expect(ids.status().issued).toBe(200_000);
});

describe('shutdown', () => {
  it('leaves work that is draining a tail, which the next holder starts above', async () => {
    const world = newWorld({ workerBits: 0 });
    const node = await settled(world);
    await world.timeOf(node.keeper.release(true));
    const next = await start(world);
    const first = next.ids.nextBigInt();
    await world.pass(5000);
    const tail = [];
    const drain = () => {
      for (;;) tail.push(node.ids.nextBigInt());
    };
    expect(drain).toThrow(fault('CLOSED'));
    expect([tail.length > 80_000, tail.at(-1) < first]).toEqual([true, true]);
  });

  it('gives the slot back even in the middle of a renewal', async () => {
    for (let afterMs = 0; afterMs < 7; afterMs++) {
      const world = newWorld();
      const node = await settled(world);
      await world.pass(2000, () => node.keeper.isRenewing);
      await world.pass(afterMs);
      await world.timeOf(node.ids.close());
      await world.pass(5000);
      expect(recordOf(world, node.ids.workerId).released).toBe(true);
      expect(statesIn(node)).toEqual(['released']);
    }
  });

  it.each(['refusedUntil', 'cutUntil'])('says so when it could not (%s)', async (field) => {
    const world = newWorld();
    const node = Object.assign(await settled(world), { [field]: Infinity });
    expect(await world.timeOf(node.ids.close())).toBeLessThanOrEqual(3000);
    expect(node.ids.status().lease).toBe('abandoned');
    expect(node.lines.at(-1)).toMatch(/is abandoned: not given back.*\(custom store: .+\)/);
  });
});
