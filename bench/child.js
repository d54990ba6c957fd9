import { execFileSync } from 'node:child_process';
import { randomUUID } from 'node:crypto';
import { mkdtempSync, rmSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';

const stateFolder = mkdtempSync(join(tmpdir(), 'snowflake-bench-'));
process.on('exit', () => rmSync(stateFolder, { recursive: true, force: true }));

/** Timestamps are saved, but no run meets an earlier one's, or leaves one for a real app. */
export const freshEnvironment = () => ({
  PATH: process.env.PATH,
  XDG_STATE_HOME: stateFolder,
  SNOWFLAKE_NAMESPACE: randomUUID(),
});

/** Runs a script of this folder in a process of its own, and gives the JSON that it prints. */
export function inChild(script, name) {
  const args = ['--expose-gc', join(import.meta.dirname, script), name];
  return JSON.parse(execFileSync(process.execPath, args, { env: freshEnvironment() }));
}

export const median = (values) => values.toSorted((a, b) => a - b)[values.length >> 1];
