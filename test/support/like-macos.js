// Makes a Linux process lock as macOS does: `open` honours O_EXLOCK, through the flock command.
import { spawnSync } from 'node:child_process';
import fs from 'node:fs';
import { syncBuiltinESMExports } from 'node:module';

const O_EXLOCK = 0x20;

export default function likeMacOs({ umask, user }) {
  if (umask !== undefined) process.umask(umask);
  if (user !== undefined) process.setuid(user);
  if (process.platform !== 'linux') return;

  Object.defineProperty(process, 'platform', { value: 'darwin' });
  const { openSync } = fs;
  fs.openSync = (path, flags, mode) => {
    if (typeof flags !== 'number' || !(flags & O_EXLOCK)) return openSync(path, flags, mode);
    const file = openSync(path, flags & ~O_EXLOCK, mode);
    // The lock belongs to the open file, so it outlives the command.
    if (spawnSync('flock', ['--nonblock', '0'], { stdio: [file] }).status === 0) return file;
    fs.closeSync(file);
    throw Object.assign(new Error(`EAGAIN: ${path}`), { code: 'EAGAIN' });
  };
  syncBuiltinESMExports();
}
