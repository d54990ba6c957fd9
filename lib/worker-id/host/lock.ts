import { once } from 'node:events';
import { closeSync, constants, openSync } from 'node:fs';
import { createServer } from 'node:net';
import { SnowflakeError } from '../../format/error.js';

export type Unlock = () => void;

/**
 * Takes a host-wide lock, or gives `undefined` if it is held. The kernel holds it, so it ends with
 * its process, `kill -9` included, and outlasts any pause.
 */
export async function tryLock(name: string): Promise<Unlock | undefined> {
  try {
    if (process.platform === 'win32') return await listen(`\\\\.\\pipe\\${name}`);
    if (process.platform !== 'linux') return lockFile(`/tmp/${name}.lock`);
    // An abstract socket. Node 20 pads short names and later versions do not, so this fills all 108 bytes.
    return await listen(`\0${name}`.padEnd(108, '.'));
  } catch (cause) {
    const { code } = cause as NodeJS.ErrnoException;
    if (code === 'EADDRINUSE' || code === 'EAGAIN') return undefined;
    throw new SnowflakeError(
      'WORKER_ID_UNAVAILABLE',
      `Could not lock a worker ID on this host (${code}). Let the process open local sockets, or use a lease.`,
      { cause },
    );
  }
}

async function listen(path: string): Promise<Unlock> {
  const server = createServer((socket) => socket.destroy());
  // Without `exclusive`, cluster workers would share one socket and all succeed.
  await once(server.listen({ path, exclusive: true }), 'listening');
  server.unref();
  return () => void server.close();
}

/** macOS and the BSDs take an exclusive `flock` at open. Node has no name for the flag. */
const O_EXLOCK = 0x20;

function lockFile(path: string): Unlock {
  const { O_RDONLY, O_CREAT, O_NONBLOCK, O_NOFOLLOW } = constants;
  const file = openSync(path, O_RDONLY | O_CREAT | O_NONBLOCK | O_NOFOLLOW | O_EXLOCK, 0o444);
  return () => closeSync(file);
}
