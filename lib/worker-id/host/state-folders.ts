import { lstatSync } from 'node:fs';
import { homedir, tmpdir } from 'node:os';
import { join } from 'node:path';
import { setting } from '../../options/setting.js';

/** A folder that may hold this user's saved timestamps. */
export interface StateFolder {
  readonly path: string;
  /** The user chose it, and must hear if it cannot be used. */
  readonly isNamed: boolean;
  /** Whether files in it can be believed and written to. */
  isSafe(): boolean;
}

const NAME = 'nestjs-snowflake-id';

/** The best first: the user's own folder outlives a reboot, and the temporary one may not. */
export function stateFolders(): StateFolder[] {
  const named = setting('XDG_STATE_HOME', process.env.XDG_STATE_HOME)?.value as string | undefined;
  const own = named ?? defaultStateHome();
  const temporary = join(tmpdir(), `${NAME}-${process.geteuid?.() ?? 'user'}`);
  return [
    // Its owner and mode do not matter: Kubernetes changes both on a volume.
    ...(own ? [{ path: join(own, NAME), isNamed: own === named, isSafe: () => true }] : []),
    { path: temporary, isNamed: false, isSafe: () => isOurs(temporary) },
  ];
}

function defaultStateHome(): string | undefined {
  try {
    return join(homedir(), '.local', 'state');
  } catch {
    // A container's user may have no home folder.
    return undefined;
  }
}

/** Any user can make a folder or a link under this name. Windows gives each user a folder. */
function isOurs(path: string): boolean {
  const stats = lstatSync(path);
  const user = process.geteuid?.();
  return stats.isDirectory() && (user === undefined || (stats.uid === user && !(stats.mode & 0o2)));
}
