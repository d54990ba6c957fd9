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
import { Server } from './world.js';

const ONE_SLOT = { workerBits: 0 };
const grantOf = (world, node) => recordOf(world, node.ids.workerId);

describe('a store that may have lost writes', () => {
  it('boots the first holder in under a second, with timestamps one ttlMs ahead', async () => {
    const world = newWorld();
    const node = await start(world);
    expect(node.bootMs).toBeLessThan(600);
    expect(node.ids.status().driftMs).toBeGreaterThan(9000);
    expect(leadOf(world, node)).toBeGreaterThan(9000);
    expect(leadOf(world, node)).toBeLessThanOrEqual(10_000);
    expect(node.lines).toEqual([expect.stringMatching(/may have lost its records/)]);
    await issueFor(world, [node], 10_000);
    expect(leadOf(world, node)).toBe(0);
    expect((await start(world)).bootMs).toBeLessThan(20);
  });

  it.each([
    { onClockBackwards: 'wait' },
    { onClockBackwards: 'throw' },
    { onSequenceExhausted: 'throw' },
  ])('waits for the floor under %j', async (policy) => {
    const world = newWorld({}, policy);
    const node = await start(world);
    expect(node.bootMs).toBeGreaterThanOrEqual(10_000);
    expect(leadOf(world, node)).toBe(0);
  });

  it('borrows no further than maxDriftMs', async () => {
    const world = newWorld({}, { maxDriftMs: 3000 });
    expect(Math.ceil(leadOf(world, await start(world)) / 100)).toBe(30);
  });

  it('starts at once with the true time if the store is durable', async () => {
    const world = newWorld({}, {}, { durable: true });
    const node = await start(world);
    expect([node.bootMs < 20, leadOf(world, node)]).toEqual([true, 0]);
  });

  it.each([
    ['a restart', (server) => server.restart()],
    ['a new generation', (server) => (server.generation = 'new table')],
  ])('keeps a newcomer above a forgotten lease after %s', async (_name, notice) => {
    const world = newWorld(ONE_SLOT);
    await world.timeOf((await settled(world)).ids.close());
    const states = world.server.history.length;
    const old = await start(world);
    old.cutUntil = Infinity;
    const { untilMs } = grantOf(world, old);
    world.server.rollBack(states);
    notice(world.server);
    const next = await start(world);
    expect(next.bootMs).toBeLessThan(1000);
    expect(world.now + leadOf(world, next)).toBeGreaterThanOrEqual(untilMs);
  });

  it('lets running holders keep their worker IDs, without lag, across a failover', async () => {
    const world = newWorld();
    const node = await settled(world);
    const { workerId } = node.ids;
    const states = world.server.history.length;
    await world.pass(5000);
    world.server.rollBack(states);
    world.server.restart();
    for (let count = 0; count < 150; count++, await world.pass(100)) {
      expect(leadOf(world, node)).toBeGreaterThanOrEqual(0);
    }
    expect(node.ids.status()).toMatchObject({ workerId, lease: 'held', driftMs: 0 });
  });

  it('raises the floor when a holder finds older rows in an unchanged table', async () => {
    const world = newWorld();
    const node = await settled(world);
    const states = world.server.history.length;
    await world.pass(12_000);
    const { untilMs } = grantOf(world, node);
    world.server.rollBack(states);
    await world.pass(2100);
    expect(recordOf(world, 'namespace').floorMs).toBeGreaterThanOrEqual(untilMs);
  });

  it('stays in its reserve when the store goes down right after a loss', async () => {
    const world = newWorld();
    const node = await settled(world);
    world.server.restart();
    await world.pass(2000, () => grantOf(world, node).fromMs > world.now);
    await world.pass(10);
    node.cutUntil = Infinity;
    await issueFor(world, [node], 30_000);
    expect(node.ids.status().lease).toBe('reserve');
  });
});

describe('a store that cannot say when it restarts', () => {
  const anonymous = (world) => Object.assign(world.server, { incarnation: undefined });

  it("starts each new lease one ttlMs ahead, and leaves others' timestamps true", async () => {
    const world = newWorld();
    anonymous(world);
    const first = await settled(world);
    const header = recordOf(world, 'namespace');
    const second = await start(world);
    expect(second.bootMs).toBeLessThan(1000);
    expect(leadOf(world, second)).toBeGreaterThan(9000);
    await world.pass(8000);
    expect([leadOf(world, first), recordOf(world, 'namespace')]).toEqual([0, header]);
  });

  it('takes a lease that lapsed for a new one', async () => {
    const world = newWorld();
    anonymous(world);
    const node = await settled(world);
    await freeze(world, node, 72_000);
    expect(await world.timeOf(node.keeper.pendingRenewal())).toBeLessThan(1000);
    expect(leadOf(world, node)).toBeGreaterThan(9000);
  });

  /** Nodes of a cluster share their records. */
  const nodeOf = ({ server }, name) =>
    Object.create(server, { incarnation: { get: typeof name === 'string' ? () => name : name } });
  let turn = 0;

  it.each([
    ['each holder keeps to one node', (world, n) => nodeOf(world, `node ${n}`)],
    ['calls go round three nodes', (world) => nodeOf(world, () => `node ${turn++ % 3}`)],
    ['no two reads agree', (world) => nodeOf(world, () => `node ${turn++}`)],
  ])('settles on a cluster where %s', async (_name, serverFor) => {
    const world = newWorld();
    const nodes = [];
    for (const n of [0, 1, 2]) nodes.push(await start(world, { server: serverFor(world, n) }));
    await issueFor(world, nodes, 20_000);
    const header = recordOf(world, 'namespace');
    await issueFor(world, nodes, 10_000);
    expect(recordOf(world, 'namespace')).toEqual(header);
    expect(nodes.map((node) => leadOf(world, node))).toEqual([0, 0, 0]);
  });
});

describe('the choice of a slot', () => {
  it("leaves running holders' slots alone on a second primary, where they look expired", async () => {
    const world = newWorld({ workerBits: 7 });
    const running = [];
    for (let n = 0; n < 20; n++) running.push(await start(world, { server: world.server }));
    world.server = new Server(world.server.records);
    await world.pass(10_500);
    const all = [...running];
    for (let n = 0; n < 60; n++) all.push(await start(world));
    expect(new Set(all.map(({ ids }) => ids.workerId)).size).toBe(80);
  });

  it('spreads over the older half of the free slots', async () => {
    const chosen = new Set();
    for (let run = 0; run < 60; run++) {
      const world = newWorld({ workerBits: 2 }, {}, { durable: true });
      for (const [key, untilMs] of [400, 100, 300, 200].entries()) {
        world.server.set(String(key), JSON.stringify({ holder: 'h', fromMs: 0, untilMs }));
      }
      chosen.add((await start(world)).ids.workerId);
    }
    expect([...chosen].sort()).toEqual([1, 3]);
  });

  it('keeps the table small on a layout with many worker IDs', async () => {
    const world = newWorld({ workerBits: 16, sequenceBits: 6 }, {}, { durable: true });
    for (let n = 0; n < 20; n++) expect((await start(world)).ids.workerId).toBeLessThan(1024 + n);
  });

  it('stays within its range, and names the range when that is full', async () => {
    const world = newWorld({}, {}, { range: { from: 8, to: 9 } });
    const nodes = [await start(world), await start(world)];
    expect(nodes.map(({ ids }) => ids.workerId).sort()).toEqual([8, 9]);
    const boot = start(world);
    await expect(boot).rejects.toEqual(fault('WORKER_ID_TAKEN'));
    await expect(boot).rejects.toThrow('All worker IDs from 8 to 9 are in use');
  });

  it("waits for a dead holder's slot, even on a host whose clock is behind", async () => {
    const world = newWorld(ONE_SLOT);
    (await settled(world)).dead = true;
    expect((await start(world, { skewMs: -5000 })).bootMs).toBeGreaterThan(13_000);
  });

  it('takes at once a slot that was given back with borrowed timestamps', async () => {
    const world = newWorld(ONE_SLOT);
    const first = await start(world);
    const last = first.ids.nextBigInt();
    await world.timeOf(first.ids.close());
    const next = await start(world);
    expect(next.bootMs).toBeLessThan(100);
    expect(next.ids.nextBigInt()).toBeGreaterThan(last);
  });
});

it('parts two clones of one process at their first renewal', async () => {
  const world = newWorld();
  const original = await settled(world);
  const clone = world.clone(original);
  expect(clone.ids.workerId).toBe(original.ids.workerId);
  await world.pass(2100);
  expect(clone.ids.workerId).not.toBe(original.ids.workerId);
  await issueFor(world, [original, clone], 20_000);
});

describe('a wrong clock on the store', () => {
  it.each([HOUR_MS, -HOUR_MS, 8000])(
    'does no harm when it restarts %d ms off, for 5 s',
    async (ms) => {
      const world = newWorld();
      const node = await settled(world);
      world.server.restart();
      world.server.offsetMs = ms;
      await issueFor(world, [node], 5000);
      world.server.offsetMs = 0;
      await issueFor(world, [node], 20_000);
      expect(leadOf(world, node)).toBe(0);
      expect(leadOf(world, await start(world))).toBe(0);
    },
  );

  it.each([false, true])(
    'renews while it stays an hour ahead (restarted: %p)',
    async (restarted) => {
      const world = newWorld();
      const node = await settled(world);
      if (restarted) world.server.restart();
      world.server.offsetMs = HOUR_MS;
      await issueFor(world, [node], 90_000);
      expect(leadOf(world, node)).toBe(0);
      expect(grantOf(world, node).untilMs).toBeLessThanOrEqual(world.now + 10_000);
    },
  );

  it('says why timestamps lag while it is behind', async () => {
    const world = newWorld();
    const node = await settled(world);
    world.server.offsetMs = -HOUR_MS;
    await issueFor(world, [node], 10_000);
    expect(node.lines.at(-1)).toMatch(/is reserve: .*clock is \d+ ms ahead of the lease store's/);
  });

  it('refuses a boot, and writes nothing', async () => {
    const world = newWorld();
    world.server.offsetMs = HOUR_MS;
    await expect(start(world)).rejects.toEqual(fault('CLOCK_SKEW'));
    expect(world.server.records.size).toBe(0);
  });

  it.each([
    [HOUR_MS, 30_000],
    [25_000, 25_000],
  ])('lowers a floor that is %d ms ahead to %d', async (aheadMs, repairedMs) => {
    const world = newWorld();
    const node = await settled(world);
    const { now } = world;
    const header = { ...recordOf(world, 'namespace'), floorMs: now + aheadMs };
    world.server.set('namespace', JSON.stringify(header));
    await issueFor(world, [node], 40_000);
    const excessMs = recordOf(world, 'namespace').floorMs - now - repairedMs;
    expect([excessMs >= 0, excessMs <= 2000, leadOf(world, node)]).toEqual([true, true, 0]);
  });
});
