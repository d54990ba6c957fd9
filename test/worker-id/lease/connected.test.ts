import { afterEach, expect, it } from '@jest/globals';
import { createGenerator } from '../../../lib/core.js';
import { connectedLease } from '../../../lib/worker-id/lease/connected.js';
import { fault, isRising } from '../../support/boot.js';
import { MemoryStore } from './memory-store.js';

const open = [];
afterEach(() => Promise.all(open.splice(0).map((ids) => ids.close())));

function connector() {
  const store = new MemoryStore();
  const events = [];
  const close = async () => {
    const slots = [...store.records].filter(([key]) => key !== 'namespace');
    events.push(`close, ${slots.filter(([, text]) => !JSON.parse(text).released).length} held`);
  };
  const connect = async () => events.push('open') && { store, close };
  async function start(options = {}, key = 'url') {
    const workerId = connectedLease({ name: 'memory', key, open: connect }, { durable: true });
    const ids = await createGenerator({ workerId, ...options });
    open.push(ids);
    return ids;
  }
  return { store, events, start };
}

it('shares one slot and one connection, and closes that after the last release', async () => {
  const { events, start } = connector();
  const [one, other] = await Promise.all([start(), start()]);
  expect(one.workerId).toBe(other.workerId);
  expect(isRising([one.nextId(), other.nextId(), one.nextId()])).toBe(true);
  await one.close();
  expect([events, other.status().lease]).toEqual([['open'], 'held']);
  await other.close();
  await start();
  expect(events).toEqual(['open', 'close, 0 held', 'open']);
});

it.each([
  [{ layout: 'sharded' }, 'url'],
  [{ clock: () => Date.now() }, 'url'],
  [{}, 'another url'],
])('takes a slot of its own for %p at %s', async (options, key) => {
  const { start } = connector();
  expect((await start()).workerId).not.toBe((await start(options, key)).workerId);
});

it('closes the connection when the boot fails, and opens another for the next', async () => {
  const { store, events, start } = connector();
  store.offsetMs = 60_000;
  await expect(start()).rejects.toEqual(fault('CLOCK_SKEW'));
  store.offsetMs = 0;
  await start();
  expect(events).toEqual(['open', 'close, 0 held', 'open']);
});
