import { closeSync, constants, fstatSync, mkdirSync, openSync } from 'node:fs';
import { readFileSync, writeSync } from 'node:fs';
import { join } from 'node:path';
import type { Timestamp } from './saved-timestamp.js';
import type { StateFolder } from './state-folders.js';

/** Fixed width, so that one write replaces it whole and a torn one fails to match. */
const FORMAT = /^v1 (\d{16}) (\d{16})\n/;

const digits = (ms: number): string => String(Math.floor(ms)).padStart(16, '0');

/** A saved timestamp on disk. It stays open, since opening it would slow a call for an ID. */
export class TimestampFile {
  readonly path: string;
  private file: number | undefined;

  constructor(
    readonly folder: StateFolder,
    name: string,
  ) {
    this.path = join(folder.path, name);
  }

  /** A missing, unreadable or damaged file has no timestamp. */
  read(): Timestamp | undefined {
    try {
      const match = this.folder.isSafe() && FORMAT.exec(readFileSync(this.path, 'latin1'));
      if (!match) return undefined;
      return { untilMs: Number(match[1]), clockMs: Number(match[2]), path: this.path };
    } catch {
      return undefined;
    }
  }

  write({ untilMs, clockMs }: Timestamp): void {
    writeSync(this.open(), `v1 ${digits(untilMs)} ${digits(clockMs)}\n`, 0);
  }

  /** Makes the file and its folder if need be: a cleaner may remove them at any time. */
  open(): number {
    if (this.file !== undefined && fstatSync(this.file).nlink > 0) return this.file;
    this.close();
    mkdirSync(this.folder.path, { recursive: true, mode: 0o700 });
    if (!this.folder.isSafe()) throw new Error(`other users can write to ${this.folder.path}`);
    // Never truncated: a kill between truncating and writing would lose the timestamp.
    const { O_RDWR, O_CREAT, O_NOFOLLOW } = constants;
    return (this.file = openSync(this.path, O_RDWR | O_CREAT | O_NOFOLLOW, 0o600));
  }

  close(): void {
    const { file } = this;
    this.file = undefined;
    if (file !== undefined) closeSync(file);
  }
}
