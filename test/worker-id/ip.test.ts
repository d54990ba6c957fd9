import { describe, expect, it } from '@jest/globals';
import { privateAddress } from '../../lib/worker-id/ip.js';
import { fault } from '../support/boot.js';

const range = (count) => Array.from({ length: count }, (_, n) => n);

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

  it('refuses a link-local address, which many hosts can have at once', () => {
    expect(() => privateAddress({ eth0: v4('169.254.8.1') })).toThrow(/found: 169\.254\.8\.1/);
  });
});
