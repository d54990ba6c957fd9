import { join } from 'node:path';
import { setTimeout as sleep } from 'node:timers/promises';
import { pathToFileURL } from 'node:url';
import { afterAll, beforeAll, expect, it } from '@jest/globals';
import { isRising } from '../../support/boot.js';
import { DRIVERS } from '../../support/drivers.js';
import { describeWith } from '../../support/installed.js';
import { releasedPackage } from '../../support/released.js';
import { ONE_SLOT, Rig, until } from './rig.js';

const released = (path) => import(pathToFileURL(join(releasedPackage(), 'dist/esm', path)).href);
const allHeld = (holders) => until(() => holders.every((ids) => ids.status().lease === 'held'));

for (const [driver, store] of [
  ['ioredis', 'redis'],
  ['pg', 'postgres'],
  ['mysql2', 'mysql'],
]) {
  describeWith(DRIVERS[driver].needs)(`beside the first release, on ${store}`, () => {
    let server;
    beforeAll(async () => void (server = await DRIVERS[driver].start()));
    afterAll(() => server.stop());

    /** `old` is a connection that starts holders of the first release. */
    const test = (name, body) =>
      it(name, () =>
        Rig.run(driver, server, async (rig) => {
          const { client } = await rig.connect();
          const { createGenerator } = await released('standalone.js');
          const makeLease = (await released(`worker/stores/${store}.js`))[`${store}Lease`];
          await body(rig, { createGenerator, lease: (options) => makeLease(client, options) });
        }),
      );

    test('replaces a fleet replica by replica, and back again', async (rig, old) => {
      const options = { layout: { ...ONE_SLOT, workerBits: 2 } };
      const fleet = await Promise.all([1, 2, 3].map(() => rig.start(options, {}, old)));
      const current = await rig.connect();
      for (const connection of [current, current, current, old, old, old]) {
        fleet.push(await rig.issueDuring([...fleet], rig.start(options, {}, connection)));
        await rig.issueDuring(fleet, sleep(300));
        await fleet.shift().close();
      }
      await rig.issueDuring(fleet, allHeld(fleet));
      expect(new Set(fleet.map((ids) => ids.workerId)).size).toBe(3);
    });

    test('hands one slot to and fro, above what the last holder used', async (rig, old) => {
      const list = [];
      for (const connection of [undefined, old, undefined, old]) {
        const ids = await rig.start({ layout: ONE_SLOT }, {}, connection);
        list.push(...rig.take(ids, 5000));
        await ids.close();
      }
      expect(isRising(list)).toBe(true);
    });

    test("does not keep resetting the other's header after a restart", async (rig, old) => {
      const fleet = [await rig.start({}, { durable: false }, old), await rig.start()];
      await server.kill();
      await server.start();
      const warnings = () =>
        fleet.flatMap(({ lines }) => lines.filter((line) => /may have lost/.test(line)));
      const before = warnings().length;
      await rig.issueDuring(
        fleet,
        until(() => warnings().length > before),
      );
      await rig.issueDuring(
        fleet,
        sleep(2500).then(() => allHeld(fleet)),
      );
      const settled = warnings();
      await rig.issueDuring(fleet, sleep(1000));
      expect(warnings()).toEqual(settled);
    });
  });
}
