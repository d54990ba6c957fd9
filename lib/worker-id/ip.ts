import { type NetworkInterfaceInfo, networkInterfaces } from 'node:os';
import { SnowflakeError } from '../format/error.js';

const PRIVATE = /^(10|192\.168|172\.(1[6-9]|2\d|3[01]))\./;
/** 100.64.0.0/10: some clusters give it to pods, but overlay VPNs use it too, so it comes second. */
const SHARED = /^100\.(6[4-9]|[7-9]\d|1[01]\d|12[0-7])\./;
/** Bridges for containers and VMs, which have the same address on every host. */
const BRIDGE = /^(docker|br-|veth|virbr|lx[cd]br|cni|podman|flannel|vboxnet|vmnet|bridge\d)/i;

/** This host's private IPv4 address. */
export function privateAddress(interfaces = networkInterfaces()): { text: string; number: number } {
  const own = Object.entries(interfaces).filter(([name]) => !BRIDGE.test(name));
  const addresses = addressesOf(Object.fromEntries(own)).map(({ address }) => address);
  const text = addresses.find((it) => PRIVATE.test(it)) ?? addresses.find((it) => SHARED.test(it));
  if (text === undefined) {
    throw new SnowflakeError(
      'WORKER_ID_UNAVAILABLE',
      `The worker ID is 'ip', but this host has no private IPv4 address ` +
        `(found: ${addresses.join(', ') || 'none'}). Use a number, a range or a lease.`,
    );
  }
  return { text, number: addressNumber(text) };
}

/** The IPv4 addresses, without loopback. */
export function addressesOf(
  interfaces: NodeJS.Dict<NetworkInterfaceInfo[]>,
): NetworkInterfaceInfo[] {
  return Object.values(interfaces)
    .flatMap((list) => list ?? [])
    .filter(({ internal, family }) => !internal && family === 'IPv4');
}

export function addressNumber(address: string): number {
  return address.split('.').reduce((sum, byte) => sum * 256 + Number(byte), 0);
}
