// The lock on macOS and the BSDs, which have no abstract sockets.
import { closeSync, constants, existsSync, fchmodSync, fstatSync, openSync } from 'node:fs';
import type { KernelLock } from './kernel-lock.js';

/** The first release locks only in /tmp. macOS deletes old files there, but not in /var/tmp. */
const FOLDERS = ['/tmp', '/var/tmp'];

/** Takes an exclusive `flock` while opening. Node has no name for the flag. */
const O_EXLOCK = 0x20;

/** Locks a file in each folder, or gives `undefined` if another process has any of them. */
export function lockFiles(name: string): KernelLock | undefined {
  const files = new Map<string, number>();
  const unlock = (): void => {
    files.forEach((file) => closeSync(file));
    files.clear();
  };
  /** A lock on a deleted file keeps nobody out, so that file is made and locked again. */
  const lockEach = (): boolean =>
    FOLDERS.every((folder) => {
      const old = files.get(folder);
      if (old !== undefined && fstatSync(old).nlink > 0) return true;
      const file = openLocked(`${folder}/${name}.lock`);
      if (file === undefined) return false;
      if (old !== undefined) closeSync(old);
      files.set(folder, file);
      return true;
    });

  let isHeld = false;
  try {
    isHeld = lockEach();
  } finally {
    if (!isHeld) unlock();
  }
  return isHeld ? { isHeld: () => (isHeld &&= lockEach()), unlock } : undefined;
}

function openLocked(path: string): number | undefined {
  const { O_RDONLY, O_CREAT, O_NONBLOCK, O_NOFOLLOW } = constants;
  try {
    const file = openSync(path, O_RDONLY | O_CREAT | O_NONBLOCK | O_NOFOLLOW | O_EXLOCK, 0o444);
    // Other users must be able to open it, whatever this process's umask is.
    if (fstatSync(file).uid === process.geteuid?.()) fchmodSync(file, 0o444);
    return file;
  } catch (error) {
    const { code } = error as NodeJS.ErrnoException;
    // Another user's private file cannot be tested, so it counts as held.
    if (code === 'EAGAIN' || (code === 'EACCES' && existsSync(path))) return undefined;
    throw error;
  }
}
