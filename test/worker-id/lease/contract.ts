import { renameSync, rmSync } from 'node:fs';
import { setTimeout as sleep } from 'node:timers/promises';
import { afterAll, beforeAll, expect, it } from '@jest/globals';
import { fault, isRising } from '../../support/boot.js';
import { DRIVERS } from '../../support/drivers.js';
import { Host } from '../../support/host.js';
import { describeWith } from '../../support/installed.js';
import { ONE_SLOT, Rig, until } from './rig.js';

const stateOf = (ids) => ids.status().lease;
const layout = ONE_SLOT;

/** What every store and driver must do. `stored` reads and writes a record past the library. */
export function leaseContract(driver, stored) {
  const { needs, start } = DRIVERS[driver];
  describeWith(needs)(`a lease through ${driver}`, () => {
    let server;
    beforeAll(async () => void (server = await start()));
    afterAll(() => server.stop());
    const test = (name, body) => it.concurrent(name, () => Rig.run(driver, server, body));
    const onOwnServer = (name, body) =>
      it.concurrent(name, async () => {
        const own = await start();
        await Rig.run(driver, own, body).finally(() => own.stop());
      });

    onOwnServer(
      'gives 64 claimants at a first boot 64 slots, and refuses one more',
      async (rig) => {
        const connections = await Promise.all([1, 2, 3, 4].map(() => rig.connect()));
        const options = { layout: { ...layout, workerBits: 6 } };
        const boot = (_, n) =>
          rig.start(options, { ttlMs: 30_000, durable: true }, connections[n % 4]);
        const holders = await Promise.all(Array.from({ length: 64 }, boot));
        expect(new Set(holders.map((ids) => ids.workerId)).size).toBe(64);
        await expect(rig.start(options)).rejects.toEqual(fault('WORKER_ID_TAKEN'));
      },
    );

    test('keeps a holder that was paused past its lease out of the next one', async (rig) => {
      await Host.test(async (host) => {
        const lease = { driver, url: server.url, options: { ttlMs: 1000 } };
        const options = { layout, namespace: rig.namespace, sequenceStart: 'zero' };
        const sleeper = await host.start(options, { lease });
        sleeper.handle.kill('SIGSTOP');
        const next = await rig.start({ layout }, { ttlMs: 30_000, durable: true });
        const [first] = rig.take(next);
        sleeper.handle.kill('SIGCONT');
        const { list } = await sleeper.call('take', 20_000);
        expect(isRising([...list, first])).toBe(true);
      })();
    });

    test("hands on a killed holder's slot, above what it borrowed", async (rig) => {
      await Host.test(async (host) => {
        const lease = { driver, url: server.url, options: { ttlMs: 2000, durable: true } };
        const options = { layout: { ...layout, sequenceBits: 2 }, namespace: rig.namespace };
        const old = await host.start(
          { ...options, onSequenceExhausted: 'borrow-future' },
          { lease },
        );
        const { list } = await old.call('take', 2000);
        await old.kill();
        const next = await rig.start(options, { ttlMs: 2000 });
        expect(isRising([...list, next.nextId()])).toBe(true);
      })();
    });

    for (const mode of ['cut', 'stalled', 'deaf']) {
      test(`issues on through a link that is ${mode}, while its slot is handed on`, async (rig) => {
        const { proxy, ids } = await rig.startBehindProxy({ layout });
        const [first] = rig.take(ids);
        proxy.set(mode);
        const next = await rig.issueDuring([ids], rig.start({ layout }));
        await rig.issueDuring([ids, next], sleep(200));
        expect(stateOf(ids)).toBe('reserve');

        proxy.set('open');
        await next.close();
        await rig.issueDuring(
          [ids],
          until(() => stateOf(ids) === 'held'),
        );
        const before = Date.now();
        const [last] = rig.take(ids);
        expect(isRising([first, last])).toBe(true);
        expect(ids.parse(last).timestamp).toBeGreaterThan(before - 1000);
      });
    }

    test('fails past graceMs, recovers, and logs each state once', async (rig) => {
      const { proxy, ids } = await rig.startBehindProxy({}, { ttlMs: 2000, graceMs: 1500 });
      const logged = ids.lines.length;
      const loggedStates = () =>
        ids.lines.slice(logged).flatMap((line) => / is (\w+):/.exec(line)?.[1] ?? []);
      proxy.set('cut');
      await until(() => loggedStates().at(-1) === 'expired');
      expect(() => ids.nextId()).toThrow(fault('LEASE_EXPIRED'));
      expect(ids.status()).toMatchObject({ healthy: false, lease: 'expired' });
      proxy.set('open');
      await until(() => loggedStates().at(-1) === 'held');
      expect(rig.take(ids)).toHaveLength(1);
      const states = loggedStates();
      // A driver that queues commands is in reserve before its first renewal times out.
      expect(states.filter((state) => state !== 'retrying').join()).toMatch(
        /reserve,expired,held$/,
      );
      expect(states.filter((state) => state === 'expired')).toHaveLength(1);
    });

    test('fails the boot when the store is unreachable', async (rig) => {
      const proxy = await rig.proxy();
      const connection = await rig.connect(proxy.url);
      proxy.set('cut');
      await expect(rig.start({}, {}, connection)).rejects.toEqual(fault('LEASE_UNREACHABLE'));
    });

    test('outlasts a store that cannot be reached at first', async (rig) => {
      const proxy = await rig.proxy();
      const connection = await rig.connect(proxy.url);
      proxy.set('cut');
      const [ids] = await Promise.all([
        rig.start({}, {}, connection),
        sleep(5000).then(() => proxy.set('open')),
      ]);
      expect(rig.take(ids)).toHaveLength(1);
    });

    test('borrows timestamps at a first boot, instead of waiting', async (rig) => {
      const ids = await rig.start({ maxDriftMs: 3_600_000 }, { ttlMs: 3_600_000 });
      expect(ids.status().driftMs).toBeGreaterThan(3_500_000);
    });

    test('says that it could not give the slot back when the store is away', async (rig) => {
      const { proxy, ids } = await rig.startBehindProxy();
      proxy.set('cut');
      await ids.close();
      expect(stateOf(ids)).toBe('abandoned');
    });

    test('refuses another epoch, another layout, and a clock that is far off', async (rig) => {
      await rig.start();
      for (const options of [{ epoch: '2024-01-01' }, { layout: 'instagram' }]) {
        await expect(rig.start(options)).rejects.toEqual(fault('LEASE_MISMATCH'));
      }
      for (const offsetMs of [3e10, -60_000]) {
        const clock = () => Date.now() + offsetMs;
        await expect(rig.start({ clock })).rejects.toEqual(fault('CLOCK_SKEW'));
      }
    });

    test('keeps holders apart whose clocks differ and step', async (rig) => {
      let offsetMs = 400;
      const ahead = await rig.start({ layout, clock: () => Date.now() + offsetMs });
      const list = rig.take(ahead);
      offsetMs = 30_000;
      list.push(...rig.take(ahead));
      offsetMs = -300;
      list.push(...rig.take(ahead));
      await ahead.close();
      const behind = await rig.start({ layout, clock: () => Date.now() - 400 });
      expect(isRising([...list, ...rig.take(behind)])).toBe(true);
    });

    test('treats a namespace as data', async (rig) => {
      const odd = `${rig.namespace}'; drop table snowflake_leases; -- \\' ? $1 {x} ❄`;
      const holders = [odd, `${odd}.`].map((namespace) => rig.start({ layout, namespace }));
      expect((await Promise.all(holders)).map((ids) => ids.workerId)).toEqual([0, 0]);
    });

    test('reads and writes records in the stored format', async (rig) => {
      const connection = await rig.connect();
      await (await rig.start({ namespace: `${rig.namespace}-table` }, {}, connection)).close();
      const { read, write } = stored(connection.client, rig.namespace);
      const untilMs = Date.now() + 300;
      const header =
        '"layout":"1288834974657-1ms-worker-sequence-0-12","incarnation":"","nonce":"n"';
      await write('namespace', `{"version":1,${header},"floorMs":0}`);
      await write('0', `{"holder":"h","fromMs":0,"untilMs":${untilMs}}`);

      // The longest label, of characters that take six bytes each in JSON.
      const label = '\u0001'.repeat(100);
      const ids = await rig.start({ layout }, { durable: true, label }, connection);
      const { timestamp } = ids.parse(ids.nextId());
      await ids.close();
      expect(timestamp).toBeGreaterThanOrEqual(untilMs);
      expect(JSON.parse(await read('0'))).toEqual({
        holder: expect.any(String),
        fromMs: expect.any(Number),
        untilMs: timestamp + 1,
        label,
        sinceMs: expect.any(Number),
        released: true,
      });
    });

    onOwnServer('keeps a newcomer above a running holder after a wipe', async (rig) => {
      const lease = { ttlMs: 2000 };
      const { proxy, ids } = await rig.startBehindProxy({ layout }, lease);
      proxy.set('cut');
      await (await rig.connect()).wipe();
      const next = await rig.issueDuring([ids], rig.start({ layout }, lease));
      await rig.issueDuring([ids, next], sleep(100));
      expect(next.lines[0]).toMatch(/may have lost its records/);
      expect(isRising([...rig.take(ids), ...rig.take(next)])).toBe(true);
    });

    onOwnServer(
      'keeps a newcomer above a running holder after a restart from an old snapshot',
      async (rig) => {
        const lease = { ttlMs: 4000 };
        const first = await rig.connect();
        await (await rig.start({ layout }, lease, first)).close();
        await first.client.call?.('SAVE');
        await first.client.SAVE?.();
        const [live, snapshot] = [rig.server.folder, `${rig.server.folder}-snapshot`];
        await rig.server.kill();
        await rig.server.run('cp', ['-a', live, snapshot]);
        await rig.server.start();

        const { proxy, ids } = await rig.startBehindProxy({ layout }, lease);
        proxy.set('cut');
        await rig.server.kill();
        rmSync(live, { recursive: true });
        renameSync(snapshot, live);
        await rig.server.start();
        const next = await rig.issueDuring([ids], rig.start({ layout }, lease));
        expect(next.lines[0]).toMatch(/may have lost its records/);
        expect(isRising([...rig.take(ids), ...rig.take(next)])).toBe(true);
      },
    );

    onOwnServer('reuses slots over 500 starts in a row', async (rig) => {
      const connection = await rig.connect();
      const options = { layout: { ...layout, workerBits: 3 } };
      const list = [];
      for (let start = 0; start < 500; start++) {
        const ids = await rig.start(options, { ttlMs: 60_000, durable: true }, connection);
        list.push(...rig.take(ids));
        await ids.close();
      }
      expect(new Set(list).size).toBe(500);
    });
  });
}
