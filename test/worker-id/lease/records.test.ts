import { describe, expect, it } from '@jest/globals';
import { Layout } from '../../../lib/format/layout.js';
import { holderOf, readHolders } from '../../../lib/worker-id/lease/holders.js';
import { fault } from '../../support/boot.js';
import { newWorld, settled, start } from './virtual.js';

const HEADER = '"version":1,"layout":"0-1ms-worker-sequence-10-12","incarnation":"run 1"';
/** Fixed vectors. Users have these in their stores, so they must never change. */
const FIRST_RELEASE = {
  namespace: `{${HEADER},"nonce":"n","floorMs":0}`,
  7: '{"holder":"0b0e4a52-8f3c-4d0e-9d57-3f1c2b6a7e10","fromMs":0,"untilMs":1700000004000}',
};
const THIS_RELEASE = {
  namespace: `{${HEADER},"nonce":"TOKEN","floorMs":1700000010005,"generation":"table 1"}`,
  held: '{"holder":"TOKEN","fromMs":1700000010005,"untilMs":1700000010511,"label":"api-1","sinceMs":1700000000009}',
  released:
    '{"holder":"TOKEN","fromMs":1700000010005,"untilMs":1700000010006,"label":"api-1","sinceMs":1700000000009,"released":true}',
};

const lease = { label: 'api-1', range: { from: 7, to: 7 } };

describe('the stored format', () => {
  it('is written as in the vectors', async () => {
    const world = newWorld();
    Object.assign(world.server, { incarnation: 'run 1', generation: 'table 1' });
    const text = (key) => world.server.records.get(key).replace(/[-\w]{36}\/\d+\/\d+/, 'TOKEN');
    const { ids } = await start(world, { lease });
    const held = text('7');
    await world.timeOf(ids.nextId() && ids.close());
    expect({ namespace: text('namespace'), held, released: text('7') }).toEqual(THIS_RELEASE);
  });

  it.each([
    ['the first release', FIRST_RELEASE, 1700000004000],
    ['this release, held', { ...FIRST_RELEASE, 7: THIS_RELEASE.held }, 1700000010511],
    ['this release, given back', { ...FIRST_RELEASE, 7: THIS_RELEASE.released }, 1700000010006],
  ])('is read as %s wrote it', async (_name, records, untilMs) => {
    const world = newWorld();
    world.server.incarnation = 'run 1';
    for (const [key, text] of Object.entries(records)) world.server.set(key, text);
    const { ids } = await start(world, { lease });
    const aboveMs = ids.parse(ids.nextId()).timestamp - untilMs;
    expect([aboveMs >= 0, aboveMs < 600]).toEqual([true, true]);
    expect(world.server.records.get('namespace')).toBe(records.namespace);
  });
});

describe('the list of holders', () => {
  const list = (world, layout = world.settings.layout) =>
    readHolders(
      { read: async () => world.server.read(world.now) },
      { namespace: 'default', layout },
    );
  const makerOf = async (world, { ids }, id) => holderOf(await list(world), ids.parse(id))?.label;

  it('has current and past holders, by datacenter and worker ID', async () => {
    const world = newWorld({ datacenterBits: 5, workerBits: 5 });
    const { now } = world;
    await start(world, { lease, settings: { datacenterId: 2 } });
    const past = await start(world, { lease: { label: 'job', range: { from: 9, to: 9 } } });
    await world.timeOf(past.ids.close());
    expect(await list(world)).toMatchObject([
      { datacenterId: 0, workerId: 9, label: 'job', current: false },
      { datacenterId: 2, workerId: 7, label: 'api-1', current: true, sinceMs: now + 9 },
    ]);
  });

  it('names the maker of an ID only while its record covers the time', async () => {
    const world = newWorld();
    const first = await settled(world, { lease });
    const early = first.ids.nextId();
    await world.timeOf(first.ids.close());
    expect(await makerOf(world, first, early)).toBe('api-1');
    await world.pass(5000);
    const between = first.ids.compose({ timestamp: world.now - 1000, workerId: 7 });
    const second = await start(world, { lease: { ...lease, label: 'api-2' } });
    const makers = [early, between, second.ids.nextId()].map((id) => makerOf(world, first, id));
    expect(await Promise.all(makers)).toEqual([undefined, undefined, 'api-2']);
  });

  it('does not credit a holder with the IDs of one that the store forgot', async () => {
    const world = newWorld();
    const first = await settled(world, { lease });
    const states = world.server.history.length;
    first.pausedUntil = world.now + 20_000;
    const forgotten = await start(world, { lease: { ...lease, label: 'api-2' } });
    const id = forgotten.ids.nextId();
    forgotten.dead = true;
    world.server.rollBack(states);
    world.server.restart();
    await world.pass(30_000);
    expect(await makerOf(world, first, first.ids.nextId())).toBe('api-1');
    expect(await makerOf(world, first, id)).toBeUndefined();
  });

  it('does not guess from a record of the first release, or under another layout', async () => {
    const world = newWorld();
    for (const [key, text] of Object.entries(FIRST_RELEASE)) world.server.set(key, text);
    const holders = await list(world);
    expect(holders).toMatchObject([{ workerId: 7, label: undefined, current: true }]);
    expect(
      holderOf(holders, { workerId: 7, datacenterId: 0, timestamp: world.now }),
    ).toBeUndefined();
    const other = new Layout('custom', { timestampBits: 41, workerBits: 8, sequenceBits: 12 }, 0);
    await expect(list(world, other)).rejects.toEqual(fault('LEASE_MISMATCH'));
  });
});
