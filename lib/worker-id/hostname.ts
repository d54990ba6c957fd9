import { createHash } from 'node:crypto';
import { readFileSync } from 'node:fs';
import { hostname, networkInterfaces } from 'node:os';
import type { Layout } from '../format/layout.js';
import type { Pool } from './pool.js';

const NAMELESS = /^(|localhost\d*(\..*)?|\(none\))$/;

/** The worker IDs that this host tries, and where they come from, for messages. */
export function hostnamePool(layout: Layout): { pool: Pool; origin: string } {
  const name = hostname();
  const pool = { size: layout.workers, at: hostnameIds(name, layout.workerBits) };
  return { pool, origin: `the hash of hostname '${name}'` };
}

/**
 * The order in which a host tries worker IDs. The name's number is added after hashing, so `web-01`
 * to `web-64` start side by side. Each host then steps in bit-reversed order (+0, +512, +256, …),
 * which keeps its further processes as far from its neighbours as they can be.
 */
export function hostnameIds(hostname: string, workerBits: number): (turn: number) => number {
  const name = hostname.trim().toLowerCase();
  const [, before = name, digits = '0', after = ''] =
    /^([^.]*?)(\d+)([^.\d]*(?:\..*)?)$/.exec(name) ?? [];
  const text = `${before}#${after}${NAMELESS.test(name) ? machineIdentity() : ''}`;
  const hash = createHash('sha256').update(text).digest().readUInt32BE();
  const first = Number(BigInt.asUintN(workerBits, BigInt(hash) + BigInt(digits)));
  return (turn) => (first + reverseBits(turn, workerBits)) % 2 ** workerBits;
}

function reverseBits(value: number, bits: number): number {
  let reversed = 0;
  for (let bit = 0; bit < bits; bit++) reversed = reversed * 2 + ((value >>> bit) & 1);
  return reversed;
}

/** What tells two hosts apart when their names do not. Cloned images share a machine ID. */
function machineIdentity(): string {
  const addresses = Object.values(networkInterfaces())
    .flatMap((list) => list ?? [])
    .filter(({ internal, family }) => !internal && family === 'IPv4')
    .map(({ mac, address }) => `${mac}/${address}`);
  return [machineId(), ...addresses.sort()].join();
}

function machineId(): string {
  try {
    return readFileSync('/etc/machine-id', 'utf8');
  } catch {
    return '';
  }
}
