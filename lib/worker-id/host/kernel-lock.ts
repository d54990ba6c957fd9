import { once } from 'node:events';
import { createServer } from 'node:net';
import { SnowflakeError } from '../../format/error.js';
import { bindOnBun } from './bun-socket.js';
import { lockFiles } from './lock-files.js';

/** The kernel holds it, so it outlasts any pause and ends with its process, `kill -9` included. */
export interface KernelLock {
  /** False for good once another process has it. Only a lock on files can be lost. */
  isHeld(): boolean;
  unlock(): void;
}

/** Takes a lock that spans the host and its users, or gives `undefined` if it is held. */
export async function tryKernelLock(name: string): Promise<KernelLock | undefined> {
  try {
    if (process.platform === 'win32') return await listen(`\\\\.\\pipe\\${name}`);
    if (process.platform !== 'linux') return lockFiles(name);
    // An abstract socket. Node 20 pads short names and later versions do not, so this fills all 108 bytes.
    const address = `\0${name}`.padEnd(108, '.');
    return process.versions.bun ? bindOnBun(address) : await listen(address);
  } catch (cause) {
    const { code, message } = cause as NodeJS.ErrnoException;
    if (code === 'EADDRINUSE') return undefined;
    throw new SnowflakeError(
      'WORKER_ID_UNAVAILABLE',
      `Could not lock a worker ID on this host (${message.replaceAll('\0', '@')}). Allow the ` +
        'process to do that, or set SNOWFLAKE_LEASE_URL and no worker ID.',
      { cause },
    );
  }
}

async function listen(path: string): Promise<KernelLock> {
  const server = createServer((socket) => socket.destroy());
  // Without `exclusive`, cluster workers would share one socket and all succeed.
  await once(server.listen({ path, exclusive: true }), 'listening');
  server.unref();
  return { isHeld: () => true, unlock: () => void server.close() };
}
