import { createHash } from 'node:crypto';
import { readFileSync } from 'node:fs';
import { hostname, type NetworkInterfaceInfo, networkInterfaces } from 'node:os';
import type { Layout } from '../format/layout.js';
import { addressesOf, addressNumber } from './ip.js';
import type { Pool } from './pool.js';

/** The last number in a name's first label, and what surrounds it. */
const NUMBERED = /^([^.]*?)(\d+)([^.\d]*(?:\..*)?)$/;
/** A container's name that ends in its own number, as `web-1` and `web01` do. `api-v2` does not. */
const NUMBERED_CONTAINER = /^[^.]*([-_]|[^.\d]0)\d+(\.|$)/;
/** What Docker names a container by default. */
const CONTAINER_ID = /^[\da-f]{12}$/;

/** What a process can see of its host. */
interface Host {
  hostname(): string;
  networkInterfaces(): NodeJS.Dict<NetworkInterfaceInfo[]>;
  readFile(path: string): string | undefined;
}

/** Hosts of one family start side by side, in the order of their numbers. */
interface Identity {
  readonly family: string;
  readonly number: bigint;
  /** For messages. */
  readonly origin: string;
}

export const isNameless = (name: string): boolean =>
  /^(|localhost\d*(\..*)?|\(none\))$/i.test(name);

/**
 * The worker IDs that this host tries. Its number is added after hashing, so `web-01` to `web-64`
 * start side by side. Each host then steps in bit-reversed order (+0, +512, +256, …), which keeps
 * its further processes as far from its neighbours as they can be.
 */
export function hostnamePool(
  { workers, workerBits }: Layout,
  host: Host = { hostname, networkInterfaces, readFile },
): { pool: Pool; origin: string } {
  const name = host.hostname().trim().toLowerCase();
  const { family, number, origin } = containerIdentity(name, host) ?? nameIdentity(name, host);
  const hash = createHash('sha256').update(family).digest().readUInt32BE();
  const first = Number(BigInt.asUintN(workerBits, BigInt(hash) + number));
  const at = (turn: number): number => (first + reverseBits(turn, workerBits)) % workers;
  return { pool: { size: workers, at }, origin };
}

function nameIdentity(name: string, host: Host): Identity {
  const [, before = name, digits = '0', after = ''] = NUMBERED.exec(name) ?? [];
  return {
    family: `${before}#${after}${isNameless(name) ? machineIdentity(host) : ''}`,
    number: BigInt(digits),
    origin: `the hash of hostname '${name}'`,
  };
}

/**
 * Docker containers cannot see each other's locks, and their names are random or all the same. But
 * those on one machine share its kernel, and each has its own address on their network.
 */
function containerIdentity(name: string, host: Host): Identity | undefined {
  const has = (path: string): boolean => host.readFile(path) !== undefined;
  const isDocker =
    CONTAINER_ID.test(name) || (has('/.dockerenv') && !NUMBERED_CONTAINER.test(name));
  // Podman's rootless containers all have one address.
  if (!isDocker || has('/run/.containerenv')) return undefined;
  const bootId = host.readFile('/proc/sys/kernel/random/boot_id');
  // Docker attaches several networks in no fixed order, so all replicas choose by address.
  const [own] = addressesOf(host.networkInterfaces()).sort(
    (one, other) => addressNumber(one.address) - addressNumber(other.address),
  );
  if (!bootId || !own) return undefined;
  const address = BigInt(addressNumber(own.address));
  const subnet = address & BigInt(addressNumber(own.netmask));
  return {
    family: `${bootId}#${subnet}`,
    number: address - subnet,
    origin: `the container's address ${own.address}`,
  };
}

/** What tells two hosts apart when their names do not. Cloned images share a machine ID. */
function machineIdentity(host: Host): string {
  const addresses = addressesOf(host.networkInterfaces()).map(
    ({ mac, address }) => `${mac}/${address}`,
  );
  return [host.readFile('/etc/machine-id'), ...addresses.sort()].join();
}

function readFile(path: string): string | undefined {
  try {
    return readFileSync(path, 'utf8');
  } catch {
    return undefined;
  }
}

function reverseBits(value: number, bits: number): number {
  let reversed = 0;
  for (let bit = 0; bit < bits; bit++) reversed = reversed * 2 + ((value >>> bit) & 1);
  return reversed;
}
