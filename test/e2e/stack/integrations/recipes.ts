// Compiles code blocks from the docs against this package's dependencies.
import { execFileSync } from 'node:child_process';
import { mkdirSync, rmSync, symlinkSync } from 'node:fs';
import { dirname, join, resolve } from 'node:path';
import { write } from '../../../guides/pages.js';

export const here = (...path) => resolve('test/e2e/stack/integrations', ...path);

export function node(args, env = {}) {
  const options = { cwd: here(), env: { ...process.env, ...env }, encoding: 'utf8' as const };
  try {
    return execFileSync(process.execPath, args, options);
  } catch (error) {
    // tsc reports on standard output, which the error's message leaves out.
    throw new Error(error.stdout, { cause: error });
  }
}

export function link(target, path) {
  rmSync(here(path), { force: true });
  mkdirSync(dirname(here(path)), { recursive: true });
  symlinkSync(here(target), here(path), 'junction');
}

/** Writes `files` to `generated/<name>`, and compiles them strictly into its `dist` folder. */
export function build(name, files) {
  const folder = here('generated', name);
  rmSync(folder, { recursive: true, force: true });
  const tsconfig = {
    extends: resolve('test/tsconfig.json'),
    compilerOptions: { rootDir: '.', outDir: 'dist', noEmit: false, declaration: false },
    include: ['.'],
  };
  write(join(folder, 'tsconfig.json'), JSON.stringify(tsconfig));
  for (const [file, code] of Object.entries(files)) write(join(folder, file), code);
  link(resolve(), 'node_modules/nestjs-snowflake-id');

  if (files['schema.prisma']) {
    // Generating needs no schema engine, but Prisma would download one unless it is given a program.
    node(
      ['node_modules/prisma/build/index.js', 'generate', '--schema', `${folder}/schema.prisma`],
      {
        PRISMA_SCHEMA_ENGINE_BINARY: process.execPath,
        CHECKPOINT_DISABLE: '1',
      },
    );
  }
  node([resolve('node_modules/typescript/bin/tsc'), '--project', folder]);
}
