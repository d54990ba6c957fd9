// A bundle that runs far from any node_modules, built where every driver is installed.
import { execFileSync } from 'node:child_process';
import { mkdirSync, mkdtempSync, rmSync, writeFileSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { afterAll, beforeAll, expect, test } from '@jest/globals';
import { describeWith } from '../../../support/installed.js';
import { startMariaDb, startMongo, startPostgres, startRedis } from '../../../support/servers.js';
import { here, node } from './setup.js';

const APP = `import { createGenerator } from 'nestjs-snowflake-id/core';
createGenerator().then((ids) => console.log(ids.status().lease ?? 'none'));`;

const packs = (bundler) => (folder) =>
  `require('${bundler}')({ mode: 'none', target: 'node', entry: './generated/app.js',
    output: { path: ${JSON.stringify(folder)}, filename: 'app.cjs', chunkFilename: '[id].cjs' } }, (error, stats) => {
    if (error || stats.hasErrors()) throw error ?? new Error(stats.toString('errors-only'));
  })`;
const BUNDLERS = {
  esbuild: (folder) =>
    `require('esbuild').buildSync({ entryPoints: ['generated/app.js'], bundle: true, platform: 'node',
      logLevel: 'error', outfile: ${JSON.stringify(join(folder, 'app.cjs'))} })`,
  webpack: packs('webpack'),
  Rspack: packs('@rspack/core'),
};

describeWith(
  'redis-server',
  'postgresql',
  'mariadb-server',
  'mongodb',
)('a bundle', () => {
  const folder = mkdtempSync(join(tmpdir(), 'snowflake-bundle-'));
  const servers = [];
  beforeAll(async () => {
    mkdirSync(here('generated'), { recursive: true });
    writeFileSync(here('generated/app.js'), APP);
    for (const start of [startRedis, startPostgres, startMariaDb, startMongo])
      servers.push(await start());
  });
  afterAll(async () => {
    await Promise.all(servers.map((server) => server.stop()));
    rmSync(folder, { recursive: true });
  });

  test.each(Object.keys(BUNDLERS))(
    'from %s runs with no URL, and with each kind',
    (name) => {
      node(['--input-type=commonjs', '-e', BUNDLERS[name](folder)]);
      const run = (url) =>
        execFileSync(process.execPath, [join(folder, 'app.cjs')], {
          env: { ...process.env, SNOWFLAKE_LEASE_URL: url },
          encoding: 'utf8',
          stdio: 'pipe',
          timeout: 30_000,
        }).trim();
      expect(['', ...servers.map(({ url }) => url)].map(run)).toEqual([
        'none',
        'held',
        'held',
        'held',
        'held',
      ]);
    },
    180_000,
  );
});
