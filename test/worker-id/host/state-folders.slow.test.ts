import { execFileSync } from 'node:child_process';
import { chmodSync, mkdirSync, readdirSync, rmSync, symlinkSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { expect } from '@jest/globals';
import { isRising } from '../../support/boot.js';
import { BORROWING, hostTest as test } from '../../support/host.js';
import { describeOnPosix } from '../../support/portable.js';

const temporaryFolder = (host) =>
  join(host.folder, `nestjs-snowflake-id-${process.geteuid?.() ?? 'user'}`);
const warnings = ({ lines }) => lines.filter((line) => /XDG_STATE_HOME/.test(line));
/** A burst that ends 5 s ahead, which only the saved timestamp tells the next process. */
const burst = (host, env?) => host.run({ ...BORROWING, workerId: 1 }, 20_000, { env });
const restart = (host, env?) => host.run({ ...BORROWING, workerId: 1 }, 10, { env });

/** Not even root can make a folder inside a file. */
function unusable(host) {
  writeFileSync(join(host.folder, 'file'), '');
  return join(host.folder, 'file', 'state');
}

test('a named folder that refuses is reported, and the temporary one is used', async (host) => {
  const env = { XDG_STATE_HOME: unusable(host) };
  const [old, next] = [await burst(host, env), await restart(host, env)];
  expect(warnings(next)).toEqual([expect.stringContaining(env.XDG_STATE_HOME)]);
  expect(readdirSync(temporaryFolder(host))).toHaveLength(1);
  expect(isRising([...old.list, ...next.list])).toBe(true);
});

test('a timestamp in the temporary folder still counts once the named one works', async (host) => {
  const old = await burst(host, { XDG_STATE_HOME: unusable(host) });
  expect(isRising([...old.list, ...(await restart(host)).list])).toBe(true);
});

test('the default folder gives way to the temporary one without a warning', async (host) => {
  const env = { XDG_STATE_HOME: ' ', HOME: unusable(host), USERPROFILE: unusable(host) };
  expect(warnings(await restart(host, env))).toEqual([]);
  expect(readdirSync(temporaryFolder(host))).toHaveLength(1);
});

test('with nowhere to write, it warns once, and a restart still skips the tick', async (host) => {
  const env = { XDG_STATE_HOME: unusable(host), TMPDIR: unusable(host), TEMP: unusable(host) };
  const old = await host.run({ layout: 'safe53' }, 5, { env });
  const next = await host.run({ layout: 'safe53' }, 5, { env });
  expect(warnings(next)).toEqual([expect.stringContaining('cannot be saved')]);
  expect(isRising([...old.list, ...next.list])).toBe(true);
});

describeOnPosix('with links and modes', () => {
  for (const folder of ['named', 'temporary']) {
    test(`the ${folder} folder is still used after fsGroup opened it to a group`, async (host) => {
      const env = folder === 'named' ? {} : { XDG_STATE_HOME: unusable(host) };
      const old = await burst(host, env);
      execFileSync('chmod', ['-R', 'g+rwX', host.folder]);
      const next = await restart(host, env);
      expect(isRising([...old.list, ...next.list])).toBe(true);
      expect(warnings(next)).toHaveLength(warnings(old).length);
    });
  }

  test('a temporary folder that is a link, or open to all, is not written to', async (host) => {
    const env = { XDG_STATE_HOME: unusable(host) };
    const target = join(host.folder, 'target');
    mkdirSync(target, { mode: 0o700 });
    symlinkSync(target, temporaryFolder(host));
    await restart(host, env);
    rmSync(temporaryFolder(host));
    mkdirSync(temporaryFolder(host));
    chmodSync(temporaryFolder(host), 0o777);
    await restart(host, env);
    expect([...readdirSync(target), ...readdirSync(temporaryFolder(host))]).toEqual([]);
  });

  test('a blocked event loop costs nothing, and a removed file comes back', async (host) => {
    const child = await host.start();
    await child.call('take', 1);
    rmSync(host.stateFolder, { recursive: true });
    await child.call('block', 1500);
    const { before, timestamp, after } = await child.call('take', 1);
    expect(before <= timestamp && timestamp <= after).toBe(true);
    expect(host.savedUntilMs()).toBeGreaterThan(timestamp);
  });
});
