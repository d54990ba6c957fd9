// Runs the stamping tests, on every transport, in a copy of the project that has an older Nest.
//
//   npm run test:nest -- 10    further arguments go to Jest
import { execSync } from 'node:child_process';
import { cpSync, mkdtempSync, readFileSync, rmSync, writeFileSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';

/** The packages whose major version is not that of Nest itself. */
const COMPANIONS = {
  10: {
    '@nestjs/apollo': '12',
    '@nestjs/graphql': '12',
    '@nestjs/swagger': '8',
    '@apollo/server': '4',
    '@fastify/multipart': '8',
  },
  11: { '@nestjs/apollo': '13', '@nestjs/graphql': '13' },
};
const TOOLS =
  /^(@nestjs\/(?!cli|config)|class-)|^(graphql|ioredis|jest|reflect-metadata|rxjs|supertest|ts-jest|typescript|zod)$/;
/** By the value of STACK. The two files that are left out need the built package. */
const TESTS = [
  ['', 'test/nest/stamping --testPathIgnorePatterns large-reply'],
  ['1', 'test/e2e/stack/transports --testPathIgnorePatterns /services.test'],
];

const [major, ...forJest] = process.argv.slice(2);
if (!COMPANIONS[major]) throw new Error('Give the major version of Nest: 10 or 11.');

const read = (path) => JSON.parse(readFileSync(path, 'utf8'));
const { scripts, devDependencies } = read('package.json');
const needed = [
  ...Object.entries(devDependencies).filter(([name]) => TOOLS.test(name)),
  ...Object.entries(read('test/e2e/stack/transports/package.json').devDependencies),
].map(([name, range]) => [name, name.startsWith('@nestjs/') ? major : range]);
const dependencies = { ...Object.fromEntries(needed), ...COMPANIONS[major] };

const folder = mkdtempSync(join(tmpdir(), `nest-${major}-`));
const run = (command, env) =>
  execSync(command, { cwd: folder, stdio: 'inherit', env: { ...process.env, ...env } });
try {
  for (const path of ['lib', 'test', 'jest.config.js', 'tsconfig.json']) {
    cpSync(path, join(folder, path), { recursive: true, filter: (it) => !/node_modules/.test(it) });
  }
  const manifest = { type: 'module', scripts: { jest: scripts.jest }, dependencies };
  writeFileSync(join(folder, 'package.json'), JSON.stringify(manifest));
  run('npm install --ignore-scripts --legacy-peer-deps --no-audit');
  for (const [STACK, tests] of TESTS) {
    run(`npm run jest -- ${forJest.join(' ')} ${tests}`, { STACK });
  }
} finally {
  rmSync(folder, { recursive: true });
}
