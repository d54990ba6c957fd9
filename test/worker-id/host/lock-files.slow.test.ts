// The macOS lock. On Linux, like-macos.js stands in for its `open`.
import { chmodSync, existsSync, rmSync } from 'node:fs';
import { setTimeout as sleep } from 'node:timers/promises';
import { describe, expect } from '@jest/globals';
import { fault } from '../../support/boot.js';
import { hostTest, LOCK_FOLDERS } from '../../support/host.js';
import { describeOnPosix } from '../../support/portable.js';

const test = (name, body) =>
  hostTest(name, (host) => {
    const files = LOCK_FOLDERS.map((folder) => `${folder}/${host.lockName(8)}.lock`);
    const start = ({ released, ...as } = {}) =>
      host.start({ workerId: '8-9' }, { released, preload: { module: './like-macos.js', ...as } });
    return body(start, files);
  });

describeOnPosix('a lock on files', () => {
  test('holds after /tmp is cleaned, and ends with its process', async (start, [inTmp]) => {
    const holder = await start();
    rmSync(inTmp);
    expect((await start()).workerId).toBe(9);
    expect((await holder.call('take', 1)).workerId).toBe(8);
    await holder.kill();
    expect((await start()).workerId).toBe(8);
  });

  test('comes back if both files are deleted', async (start, files) => {
    const holder = await start();
    files.forEach((path) => rmSync(path));
    await holder.call('take', 1);
    expect(files.map((path) => existsSync(path))).toEqual([true, true]);
    expect((await start()).workerId).toBe(9);
  });

  test('stops its holder if another process was quicker', async (start, files) => {
    const holder = await start();
    await holder.call('take', 1);
    files.forEach((path) => rmSync(path));
    const next = await start();
    expect(next.workerId).toBe(8);
    await sleep(1100);
    await expect(holder.call('take', 1)).rejects.toEqual(fault('WORKER_ID_TAKEN'));
    await next.kill();
    expect((await holder.call('status')).healthy).toBe(false);
  });

  for (const released of [true, false]) {
    test(`holds when the released version starts ${released ? 'first' : 'second'}`, async (start) => {
      await start({ released });
      expect((await start({ released: !released })).workerId).toBe(9);
    });
  }
});

// Only root can become a second user.
(process.getuid?.() === 0 ? describe : describe.skip)('for a second user', () => {
  const user = 65534;

  test('files made under umask 077 are held, and then free', async (start) => {
    const holder = await start({ umask: 0o077 });
    expect((await start({ user })).workerId).toBe(9);
    await holder.kill();
    expect((await start({ user })).workerId).toBe(8);
  });

  test('a file that cannot be opened counts as held', async (start, [inTmp]) => {
    await (await start()).kill();
    chmodSync(inTmp, 0o400);
    expect((await start({ user })).workerId).toBe(9);
  });
});
