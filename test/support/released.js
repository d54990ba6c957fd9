// The released version, built from git, for tests of a rolling upgrade.
import { execFileSync } from 'node:child_process';
import { existsSync, mkdirSync, mkdtempSync, renameSync, rmSync, writeFileSync } from 'node:fs';
import { createRequire } from 'node:module';
import { dirname, join, resolve } from 'node:path';

const COMMIT = 'f26384e';
const FOLDER = resolve('node_modules/.cache', `released-${COMMIT}`);

/** Its package folder. Import from `dist/esm`, where `standalone.js` is `/core`. */
export function releasedPackage() {
  if (existsSync(FOLDER)) return FOLDER;
  mkdirSync(dirname(FOLDER), { recursive: true });
  const draft = mkdtempSync(`${FOLDER}-`);
  const archive = execFileSync('git', ['archive', COMMIT, 'lib', 'package.json', 'tsconfig.json']);
  writeFileSync(join(draft, 'source.tar'), archive);
  execFileSync('tar', ['-xf', 'source.tar'], { cwd: draft });
  const tsc = createRequire(import.meta.url).resolve('typescript/bin/tsc');
  execFileSync(process.execPath, [tsc, '--noCheck'], { cwd: draft });
  try {
    renameSync(draft, FOLDER);
  } catch (error) {
    // A test that runs beside this one has built it first.
    if (!existsSync(FOLDER)) throw error;
    rmSync(draft, { recursive: true });
  }
  return FOLDER;
}
