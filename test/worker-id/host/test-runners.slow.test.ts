import { readdirSync } from 'node:fs';
import { expect } from '@jest/globals';
import { fault } from '../../support/boot.js';
import { hostTest as test, workerIds } from '../../support/host.js';

for (const env of [{ JEST_WORKER_ID: '1' }, { VITEST: 'true', NODE_ENV: 'test' }]) {
  test(`with ${JSON.stringify(env)}, a fixed ID is shared and nothing is saved`, async (host) => {
    const start = (options) => host.start(options, { env });
    const children = await Promise.all([{ workerId: 7 }, { workerId: 7 }, {}, {}].map(start));
    await Promise.all(children.map((child) => child.call('take', 1)));
    expect(workerIds(children.slice(0, 2))).toEqual([7, 7]);
    expect(children[2].workerId).not.toBe(children[3].workerId);
    expect(readdirSync(host.folder)).toEqual([]);
  });
}

for (const env of [
  { NODE_ENV: 'production', VITEST: 'false' },
  { NODE_ENV: 'production', JEST_WORKER_ID: '1' },
  { NODE_ENV: 'staging', VITEST: 'true' },
  { VITEST: 'false' },
]) {
  test(`with ${JSON.stringify(env)}, a fixed ID is locked and saved`, async (host) => {
    const { timestamp } = await (await host.start({ workerId: 7 }, { env })).call('take', 1);
    await expect(host.start({ workerId: 7 }, { env })).rejects.toEqual(fault('WORKER_ID_TAKEN'));
    expect(host.savedUntilMs()).toBeGreaterThan(timestamp);
  });
}
