import { setTimeout as sleep } from 'node:timers/promises';
import { expect } from '@jest/globals';
import { isRising } from '../../../support/boot.js';
import { ONE_SLOT } from '../rig.js';

/**
 * Cuts a holder off, lets `lose` drop its record while the header stays, and checks that a newcomer
 * starts above its window. `prepare` runs before that holder starts.
 */
export async function expectSafeAfter(rig, lose, prepare = async () => {}) {
  const options = { layout: ONE_SLOT };
  // A short lease sets the namespace up, so that the floor of a new store is past by then.
  await (await rig.start(options, { ttlMs: 200 })).close();
  await sleep(300);
  await prepare();

  const { proxy, ids } = await rig.startBehindProxy(options, { ttlMs: 5000 });
  proxy.set('cut');
  await lose();
  const next = await rig.issueDuring([ids], rig.start(options, { ttlMs: 5000 }));
  await rig.issueDuring([ids, next], sleep(100));
  const [fromNext, fromOld] = [rig.take(next), rig.take(ids)];
  expect(isRising([...fromOld, ...fromNext])).toBe(true);
}
