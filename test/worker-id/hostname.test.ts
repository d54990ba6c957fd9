import { describe, expect, it } from '@jest/globals';
import { hostnamePool } from '../../lib/worker-id/hostname.js';

const range = (count) => Array.from({ length: count }, (_, n) => n);

const BOOT_ID = '/proc/sys/kernel/random/boot_id';
const MACHINE = { [BOOT_ID]: '6005482c-f70f-4308-8006-0d1964d4993a\n' };
const DOCKER = { ...MACHINE, '/.dockerenv': '' };

/** The worker ID that a host tries at each turn. */
function hostnameIds(name, { files = MACHINE, addresses = ['172.18.0.2'] } = {}) {
  const eth0 = addresses.map((address) => ({ address, netmask: '255.255.0.0', family: 'IPv4' }));
  const host = {
    hostname: () => name,
    networkInterfaces: () => ({ eth0 }),
    readFile: (path) => files[path],
  };
  return hostnamePool({ workers: 1024, workerBits: 10 }, host).pool.at;
}

describe('the hostname hash', () => {
  it.each([
    (n) => `web-${String(n + 1).padStart(2, '0')}`,
    (n) => `app${n + 1}.dc2.example.com`,
    (n) => `orders-v2-${n}`,
    (n) => `node${n + 990}a`,
  ])('keeps 64 numbered hosts of 16 processes apart (%#)', (nameOf) => {
    const ids = range(64).flatMap((host) => range(16).map(hostnameIds(nameOf(host))));
    expect(new Set(ids)).toEqual(new Set(range(1024)));
  });

  it.each([
    ['prod12', 'prod21'],
    ['192.168.1.100', '192.168.1.221'],
  ])('tells %s from %s', (one, other) => {
    expect(hostnameIds(one)(0)).not.toBe(hostnameIds(other)(0));
  });

  it('stays the same between releases, so that a rolling upgrade keeps hosts apart', () => {
    expect(range(4).map(hostnameIds('WEB-01'))).toEqual([745, 233, 1001, 489]);
  });

  it('mixes more into a name that identifies nothing', () => {
    expect(hostnameIds('localhost')(0)).not.toBe(
      hostnameIds('localhost', { addresses: ['172.18.0.3'] })(0),
    );
  });
});

describe('Docker containers on one machine and network', () => {
  const generated = (n) => (BigInt(n + 1) * 0x9e3779b97f4bn + 2n ** 48n).toString(16).slice(-12);

  it.each([
    ['generated names', generated, MACHINE],
    ['one name', () => 'api', DOCKER],
    ['one name with a version', () => 'api-v2', DOCKER],
    ['one name with a digit inside', () => 's3-proxy', DOCKER],
    ['one name that ends in a digit', () => 'oauth2', DOCKER],
    ['different names', (n) => `api${'x'.repeat(n)}`, DOCKER],
  ])('stay apart with %s, for 64 containers of 16 processes', (_, nameOf, files) => {
    const ids = range(64).flatMap((n) =>
      range(16).map(hostnameIds(nameOf(n), { files, addresses: [`172.18.0.${n + 2}`] })),
    );
    expect(new Set(ids).size).toBe(1024);
  });

  it('go by the same network, whatever the order of their interfaces', () => {
    const first = (...addresses) => hostnameIds('api', { files: DOCKER, addresses })(0);
    expect(first('172.19.0.2', '172.18.0.3')).toBe(first('172.18.0.2', '172.19.0.3') + 1);
  });

  it('start elsewhere on another machine or network', () => {
    const others = [
      {},
      { files: { ...DOCKER, [BOOT_ID]: 'other' } },
      { addresses: ['172.19.0.2'] },
    ];
    const ids = others.map((other) => hostnameIds('api', { files: DOCKER, ...other })(0));
    expect(new Set(ids).size).toBe(3);
  });

  it.each([
    ['a machine', 'api', { files: MACHINE }],
    ['a numbered name', 'web-01', { files: DOCKER }],
    ['a number with a leading zero', 'web01.example.com', { files: DOCKER }],
    ['the pod of a StatefulSet', 'orders-v2-7', { files: DOCKER }],
    ['Podman', '3f2a9c81d0be', { files: { ...MACHINE, '/run/.containerenv': '' } }],
    ['a container with no address', '3f2a9c81d0be', { files: DOCKER, addresses: [] }],
  ])('do not include %s, which goes by its name', (_, name, host) => {
    expect(hostnameIds(name, host)(0)).toBe(hostnameIds(name, { files: {} })(0));
  });
});
