// Short ways to script a World, for tests that use the default options and minutes of virtual time.
import { Layout } from '../../../dist/modules/format/layout.js';
import { World } from './world.js';

export const HOUR_MS = 3_600_000;

export function newWorld(fields = {}, settings = {}, lease = {}) {
  const layout = new Layout(
    'custom',
    { timestampBits: 41, workerBits: 10, sequenceBits: 12, ...fields },
    0,
  );
  return new World({ layout, ...settings }, lease);
}

/** A node that has booted, with the time that this took. */
export async function start(world, fields = {}) {
  const node = world.add(fields);
  return Object.assign(node, { bootMs: await world.timeOf(world.boot(node)) });
}

/** A node that has run for longer than the first floor lasts. */
export async function settled(world, fields = {}) {
  const node = await start(world, fields);
  await world.pass(21_000);
  return node;
}

/** How far a new ID's timestamp is ahead of the clock. */
export const leadOf = (world, { ids }) => ids.parse(ids.nextId()).timestamp - world.now;

export const recordOf = ({ server }, key) => JSON.parse(server.records.get(String(key)));

export async function freeze(world, node, ms) {
  node.pausedUntil = world.now + ms;
  await world.pass(ms - 1);
  world.now++;
}

/** Takes an ID from each node every 100 ms. Throws if one fails, or two use the same tick. */
export async function issueFor(world, nodes, ms) {
  world.users ??= new Map();
  for (const endMs = world.now + ms; world.now < endMs; await world.pass(100)) {
    for (const node of nodes) {
      const { workerId, timestamp } = node.ids.parse(node.ids.nextId());
      const key = `worker ${workerId} at ${timestamp}`;
      if ((world.users.get(key) ?? node) !== node) throw new Error(`Two holders used ${key}`);
      world.users.set(key, node);
    }
  }
}
