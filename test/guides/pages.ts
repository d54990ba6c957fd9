// Gives tests the code blocks of a docs page, so that they run the very code that readers see.
import { mkdirSync, readFileSync, writeFileSync } from 'node:fs';
import { dirname } from 'node:path';

export const blocksOf = (page) =>
  [...readFileSync(page, 'utf8').matchAll(/^```\w+\r?\n(.*?)^```/gms)].map(([, code]) => code);

/** Names a page's blocks, in order. Every block needs a name, so that none goes untested. */
export function nameBlocks(page, names) {
  const blocks = blocksOf(page);
  if (blocks.length !== names.length) {
    throw new Error(
      `${page} has ${blocks.length} code blocks, but its test names ${names.length}.`,
    );
  }
  return Object.fromEntries(names.map((name, at) => [name, blocks[at]]));
}

export function write(path, code) {
  mkdirSync(dirname(path), { recursive: true });
  writeFileSync(path, code);
}

/** Imports a TypeScript block as a module. */
export function load(name, code) {
  write(`test/guides/generated/${name}.ts`, code);
  return import(`./generated/${name}.js`);
}

export const statementsOf = (sql) => sql.split(';').filter((statement) => statement.trim());
