import { closeSync } from 'node:fs';
import type { KernelLock } from './kernel-lock.js';

interface BunFfi {
  dlopen(library: string, signatures: object): { symbols: Libc };
}

interface Libc {
  socket(domain: number, type: number, protocol: number): number;
  bind(socket: number, address: Buffer, length: number): number;
}

const AF_UNIX = 1;
const SOCK_STREAM = 1;
const SOCK_CLOEXEC = 0o2000000;

let libc: Libc | undefined;

/**
 * Binds an abstract socket through the C library, or gives `undefined` if the address is in use.
 * Bun's own sockets take 107 bytes at most, and Node 20 always binds 108. With any other address,
 * a Bun process and a Node process on one host would both get the lock.
 */
export function bindOnBun(address: string): KernelLock | undefined {
  libc ??= (process.getBuiltinModule('bun:ffi') as BunFfi).dlopen('libc.so.6', {
    socket: { args: ['int', 'int', 'int'], returns: 'int' },
    bind: { args: ['int', 'buffer', 'int'], returns: 'int' },
  }).symbols;
  const socket = libc.socket(AF_UNIX, SOCK_STREAM | SOCK_CLOEXEC, 0);
  if (socket < 0) throw new Error('cannot open a Unix socket');

  const family = Buffer.from(Uint16Array.of(AF_UNIX).buffer);
  const sockaddr = Buffer.concat([family, Buffer.from(address)]);
  const unlock = (): void => closeSync(socket);
  if (libc.bind(socket, sockaddr, sockaddr.length) === 0) return { isHeld: () => true, unlock };
  unlock();
  return undefined;
}
