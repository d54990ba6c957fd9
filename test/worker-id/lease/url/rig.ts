import { execFile } from 'node:child_process';
import { randomUUID } from 'node:crypto';
import { promisify } from 'node:util';
import { afterEach } from '@jest/globals';
import { createGenerator } from 'nestjs-snowflake-id/core';

const running = [];
afterEach(() => Promise.all(running.splice(0).map((ids) => ids.close())));

/** A generator in a namespace of its own, with its log in `lines`. It is closed after the test. */
export async function start(leaseUrl, options = {}) {
  const lines = [];
  const keep = (line) => lines.push(line);
  const ids = await createGenerator(
    { leaseUrl, namespace: randomUUID(), ...options },
    { log: keep, warn: keep },
  );
  running.push(ids);
  return Object.assign(ids, { lines });
}

/** Runs app.js. Resolves only if it exits by itself. */
export function runApp(url, env = {}) {
  const options = { env: { ...process.env, SNOWFLAKE_LEASE_URL: url, ...env }, timeout: 40_000 };
  const run = promisify(execFile)(process.execPath, ['test/worker-id/lease/url/app.js'], options);
  return Object.assign(
    run.then(({ stdout }) => JSON.parse(stdout)),
    { child: run.child },
  );
}
