import { readdirSync, readFileSync } from 'node:fs';
import { join } from 'node:path';
import { expect, test } from '@jest/globals';

const PAGES = ['docs/testing.md'];
const FOLDERS = ['test/integrations/recipes'];
const read = (path) => readFileSync(path, 'utf8');

test('the code on these pages is the very code that the tests run', () => {
  const blocks = PAGES.flatMap((page) => [...read(page).matchAll(/^```\w+\n(.*?)^```$/gms)]);
  const recipes = FOLDERS.flatMap((folder) =>
    readdirSync(folder, { withFileTypes: true })
      .filter((entry) => entry.isFile())
      .map(({ name }) => read(join(folder, name))),
  );
  expect(blocks.map(([, code]) => code).sort()).toEqual(recipes.sort());
});
