import { afterAll } from '@jest/globals';
import { spawn } from 'node:child_process';
import { once } from 'node:events';
import { cpSync, mkdtempSync, readFileSync, rmSync, writeFileSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { basename, join, resolve } from 'node:path';
import { text } from 'node:stream/consumers';

const BIN = JSON.parse(readFileSync('package.json', 'utf8')).bin['snowflake-id'];

/**
 * Runs the built command in a temporary folder. Without `drivers`, it runs from a copy with no
 * node_modules above it, so it fails if it loads Nest or any other package.
 */
export function useCli({ drivers = false } = {}) {
  const folder = mkdtempSync(join(tmpdir(), 'snowflake-cli-'));
  afterAll(() => rmSync(folder, { recursive: true }));
  if (!drivers) {
    cpSync('dist/esm', join(folder, 'dist/esm'), { recursive: true });
    writeFileSync(join(folder, 'package.json'), '{ "type": "module" }');
  }

  function start(args, env = {}) {
    const child = spawn(process.execPath, [resolve(drivers ? '.' : folder, BIN), ...args], {
      cwd: folder,
      env: { XDG_STATE_HOME: folder, SNOWFLAKE_NAMESPACE: basename(folder), ...env },
    });
    child.stdin.on('error', () => undefined);
    const ended = Promise.all([once(child, 'exit'), text(child.stderr)]);
    return { child, ended: ended.then(([[code], stderr]) => ({ code, stderr })) };
  }

  async function cli(args, { input = '', env = {} } = {}) {
    const { child, ended } = start(args, env);
    child.stdin.end(input);
    const stdout = await text(child.stdout);
    return { ...(await ended), stdout, lines: stdout.split('\n').slice(0, -1) };
  }

  return { folder, start, cli };
}
