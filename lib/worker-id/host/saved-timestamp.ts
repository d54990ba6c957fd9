import { accessSync, closeSync, constants, fstatSync, lstatSync, mkdirSync } from 'node:fs';
import { openSync, readFileSync, writeSync } from 'node:fs';
import { homedir, tmpdir } from 'node:os';
import { dirname, join } from 'node:path';

/** What a worker ID's last holder on this host left behind, in Unix milliseconds. */
export interface Mark {
  /** It issued no timestamp from here on. */
  readonly untilMs: number;
  /** What its clock read, which tells a clock that went back from ticks that were borrowed. */
  readonly clockMs: number;
}

/** Fixed width, so that one write replaces a mark whole and a torn one fails to match. */
const FORMAT = /^v1 (\d{16}) (\d{16})\n$/;

/** The file of one mark. It stays open, since opening it would cost a call for an ID the most. */
export class MarkFile {
  private file: number | undefined;

  constructor(private readonly path: string) {}

  read(): Mark | undefined {
    try {
      const match = FORMAT.exec(readFileSync(this.path, 'latin1').slice(0, 37));
      return match ? { untilMs: Number(match[1]), clockMs: Number(match[2]) } : undefined;
    } catch {
      return undefined;
    }
  }

  /** Gives whether it was written. */
  write({ untilMs, clockMs }: Mark): boolean {
    const digits = (ms: number): string => String(Math.floor(ms)).padStart(16, '0');
    try {
      // A cleaner may have removed the file, or its folder.
      if (this.file === undefined || fstatSync(this.file).nlink === 0) {
        this.close();
        if (!isPrivateFolder(dirname(this.path))) return false;
        // Never truncated: a kill between truncating and writing would lose the mark.
        this.file = openSync(this.path, constants.O_WRONLY | constants.O_CREAT, 0o600);
      }
      writeSync(this.file, `v1 ${digits(untilMs)} ${digits(clockMs)}\n`, 0);
      return true;
    } catch {
      return false;
    }
  }

  close(): void {
    const { file } = this;
    this.file = undefined;
    if (file !== undefined) closeSync(file);
  }
}

/** This user's folder of marks: under the home folder, which outlives a reboot, if there is one. */
export function markFolder(): string | undefined {
  const places = [
    (): string =>
      join(process.env.XDG_STATE_HOME || join(homedir(), '.local', 'state'), 'nestjs-snowflake-id'),
    (): string => join(tmpdir(), `nestjs-snowflake-id-${process.geteuid?.() ?? 'user'}`),
  ];
  for (const place of places) {
    try {
      const folder = place();
      if (!isPrivateFolder(folder)) continue;
      accessSync(folder, constants.W_OK);
      return folder;
    } catch {
      // Read-only or missing: the next place may do.
    }
  }
  return undefined;
}

/** Makes the folder if need be, and checks that no other user could plant a link or a mark in it. */
function isPrivateFolder(folder: string): boolean {
  const stats = lstatSync(folder, { throwIfNoEntry: false });
  if (!stats) {
    mkdirSync(folder, { recursive: true, mode: 0o700 });
    return isPrivateFolder(folder);
  }
  const user = process.geteuid?.();
  return (
    stats.isDirectory() && (user === undefined || (stats.uid === user && !(stats.mode & 0o22)))
  );
}
