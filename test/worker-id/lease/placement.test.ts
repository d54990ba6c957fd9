import { expect, it } from '@jest/globals';
import { Layout } from '../../../dist/modules/format/layout.js';
import { readHolders } from '../../../dist/modules/worker-id/lease/holders.js';
import { fault } from '../../support/boot.js';
import { issueFor, newWorld, recordOf, settled, start } from './virtual.js';

const OTHER = new Layout('custom', { timestampBits: 41, workerBits: 12, sequenceBits: 10 }, 0);
const keysOf = ({ server }) => [...server.records.keys()].sort();

it("keeps a named generator's records under the prefix that every release uses", async () => {
  const world = newWorld({ workerBits: 0 });
  await start(world, { isNamed: true });
  // The SHA-256 of 0-1ms-worker-sequence-0-12.
  expect(keysOf(world)).toEqual(['81ee5d684bae/0', '81ee5d684bae/namespace']);
});

it.each([false, true])(
  'keeps a named generator apart from a later default one of its layout (durable: %p)',
  async (durable) => {
    const world = newWorld({ workerBits: 0 });
    const named = await settled(world, { isNamed: true });
    named.cutUntil = world.now + 5000;
    const later = await start(world, { lease: { durable } });
    await issueFor(world, [named, later], 30_000);
    expect([named.ids.status().lease, later.ids.status().lease]).toEqual(['reserve', 'held']);
  },
);

it('moves a named generator to the plain keys once its layout owns the namespace', async () => {
  const world = newWorld();
  const named = await settled(world, { isNamed: true });
  await issueFor(world, [named, await start(world)], 30_000);
  expect(recordOf(world, named.ids.workerId).untilMs).toBeGreaterThan(world.now);
});

it('lets a default generator be a guest only beside a named one, also after a wipe', async () => {
  const world = newWorld();
  const owner = await settled(world, { settings: { layout: OTHER } });
  await expect(start(world)).rejects.toEqual(fault('LEASE_MISMATCH'));
  await start(world, { isNamed: true });
  const script = await start(world);
  owner.pausedUntil = world.now + 3000;
  world.server.history.push(new Map());
  await world.pass(30_000);
  expect([owner.ids.status().lease, script.ids.status().lease]).toEqual(['held', 'held']);
});

it('lists the holders of each layout, with or without an owner', async () => {
  const world = newWorld();
  const store = { read: async () => world.server.read(world.now) };
  const list = async (layout) =>
    (await readHolders(store, { namespace: 'default', layout })).map(({ label }) => label);
  await start(world, { isNamed: true, lease: { label: 'guest' } });
  expect(await list(world.settings.layout)).toEqual(['guest']);
  await start(world, { settings: { layout: OTHER }, lease: { label: 'owner' } });
  expect([await list(world.settings.layout), await list(OTHER)]).toEqual([['guest'], ['owner']]);
});
