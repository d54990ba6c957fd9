import { spawnSync } from 'node:child_process';
import { describe, expect } from '@jest/globals';
import { hostTest as test, workerIds } from '../support/host.js';

/** Starts a command with a hostname, a network and so host locks of its own. */
function container(name, address) {
  const script = `hostname ${name} && ip link add eth0 type veth peer name peer &&
    ip address add ${address}/16 dev eth0 && ip link set peer up && ip link set eth0 up &&
    until ip link show eth0 | grep -q 'state UP'; do sleep 0.05; done && exec "$@"`;
  return ['unshare', '--net', '--uts', 'sh', '-c', script, 'sh', process.execPath];
}

const [program, ...args] = [...container('probe', '172.18.0.2'), '--version'];
const canIsolate = spawnSync(program, args, { timeout: 20_000 }).status === 0;

// It needs Linux, iproute2 and the right to make namespaces.
(canIsolate ? describe : describe.skip)('two containers on one network', () => {
  const start = (host, names, released) =>
    Promise.all(
      names.map((name, n) =>
        host.start({}, { released, command: container(name, `172.18.0.${n + 2}`) }),
      ),
    );

  const cases = {
    'one name': ['3f2a9c81d0be', '3f2a9c81d0be'],
    'names that hash alike': ['3f2a9c8b0001', '3f2a9c8b1025'],
  };
  for (const [name, names] of Object.entries(cases)) {
    test(`get two worker IDs with ${name}, unlike the released version`, async (host) => {
      const distinct = async (released) => new Set(workerIds(await start(host, names, released)));
      expect([(await distinct(false)).size, (await distinct(true)).size]).toEqual([2, 1]);
    });
  }

  test('keep the released worker IDs under numbered names', async (host) => {
    for (const released of [true, false]) {
      expect(workerIds(await start(host, ['web-01', 'web-02'], released))).toEqual([745, 746]);
    }
  });
});
