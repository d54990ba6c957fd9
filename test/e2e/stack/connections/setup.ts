import { execFileSync } from 'node:child_process';
import { existsSync, readFileSync, symlinkSync } from 'node:fs';
import { resolve } from 'node:path';

export const here = (path) => resolve('test/e2e/stack/connections', path);

export const PAGE = readFileSync('docs/lease-stores.md', 'utf8');

export function node(args, env = {}) {
  const options = { cwd: here('.'), env: { ...process.env, ...env }, encoding: 'utf8' as const };
  try {
    return execFileSync(process.execPath, args, { ...options, timeout: 150_000 });
  } catch (error) {
    throw new Error(`${error.message}\n${error.stdout}`, { cause: error });
  }
}

const link = here('node_modules/nestjs-snowflake-id');
if (!existsSync(link)) symlinkSync(resolve('.'), link, 'junction');
