import { describe, expect, it } from '@jest/globals';
import { setting } from '../../lib/options/setting.js';
import { hostnameIds } from '../../lib/worker-id/hostname.js';
import { privateAddress } from '../../lib/worker-id/ip.js';
import { namelessPlatform } from '../../lib/worker-id/platforms.js';
import { fault } from '../support/boot.js';

const range = (count) => Array.from({ length: count }, (_, n) => n);

describe('the hostname hash', () => {
  it.each([
    (n) => `web-${String(n + 1).padStart(2, '0')}`,
    (n) => `app${n + 1}.dc2.example.com`,
    (n) => `orders-v2-${n}`,
    (n) => `node${n + 990}a`,
  ])('keeps 64 numbered hosts of 16 processes apart (%#)', (nameOf) => {
    const ids = range(64).flatMap((host) => range(16).map(hostnameIds(nameOf(host), 10)));
    expect(new Set(ids)).toEqual(new Set(range(1024)));
  });

  it.each([
    ['prod12', 'prod21'],
    ['192.168.1.100', '192.168.1.221'],
  ])('tells %s from %s', (one, other) => {
    expect(hostnameIds(one, 10)(0)).not.toBe(hostnameIds(other, 10)(0));
  });

  it('stays the same between releases, so that a rolling upgrade keeps hosts apart', () => {
    expect(range(4).map(hostnameIds('WEB-01', 10))).toEqual([745, 233, 1001, 489]);
  });

  it('mixes more into a name that identifies nothing', () => {
    // The first four bytes of SHA-256 over "localhost#".
    expect(hostnameIds('localhost', 32)(0)).not.toBe(2919050043);
  });
});

describe("'ip'", () => {
  const v4 = (address) => [{ address, family: 'IPv4', internal: address.startsWith('127.') }];

  it('gives each address of a /22 its own low bits', () => {
    const low = (n) =>
      privateAddress({ eth0: v4(`10.1.${4 + (n >> 8)}.${n & 255}`) }).number % 1024;
    expect(range(1024).map(low)).toEqual(range(1024));
  });

  it('passes over loopback, public, bridge and VPN addresses', () => {
    const interfaces = {
      lo: v4('127.0.0.1'),
      docker0: v4('172.17.0.1'),
      tailscale0: v4('100.100.1.1'),
      eth0: v4('203.0.113.5'),
    };
    expect(privateAddress({ ...interfaces, eth1: v4('192.168.1.9') }).text).toBe('192.168.1.9');
    expect(() => privateAddress({ ...interfaces, tailscale0: [] })).toThrow(
      fault('WORKER_ID_UNAVAILABLE'),
    );
  });
});

it.each([
  ['KUBERNETES_SERVICE_HOST', 'api-7d9f8b6c5-x2k4p', true],
  ['KUBERNETES_SERVICE_HOST', 'api-7d9f8b6c5-24567', true],
  ['KUBERNETES_SERVICE_HOST', 'orders-0', false],
  ['KUBERNETES_SERVICE_HOST', 'orders-12.orders.shop.svc.cluster.local', false],
  ['ECS_CONTAINER_METADATA_URI_V4', 'ip-10-0-1-23', true],
  ['K_SERVICE', 'localhost', true],
  ['CLOUD_RUN_JOB', 'localhost', true],
  ['AWS_LAMBDA_FUNCTION_NAME', '169.254.1.1', true],
  ['AWS_REGION', 'f00dfeedbeef', false],
])('with %s on %s, the platform is nameless: %p', (variable, host, nameless) => {
  const env = (name) => setting(name, name === variable ? 'x' : undefined);
  expect(namelessPlatform(env, host) !== undefined).toBe(nameless);
});
