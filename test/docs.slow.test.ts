import { existsSync } from 'node:fs';
import { dirname, join } from 'node:path';
import { expect, it } from '@jest/globals';
import { layoutOf } from '../lib/format/codec.js';
import { PRESETS } from '../lib/format/presets.js';
import { createCodec } from '../lib/core.js';
import { PAGES, read, SAMPLES, typeErrors } from './support/docs.js';

it('has code samples that compile', () => {
  const samples = SAMPLES.filter(({ isHeavy, code }) => !isHeavy && !code.includes(" from './"));
  expect(samples.length).toBeGreaterThan(10);
  expect(typeErrors(samples)).toBe('');
});

it.each(PAGES)('%s links only to files and headings that exist', (page) => {
  const anchorsOf = (path) =>
    [...read(path).matchAll(/^#+ (.*)/gm)].map(([, heading]) =>
      heading
        .toLowerCase()
        .replace(/[^\w -]/g, '')
        .replaceAll(' ', '-'),
    );
  const broken = [...read(page).matchAll(/\]\((?!https?:)([^)#]*)#?([^)]*)\)/g)].filter(
    ([, file, anchor]) => {
      const path = file ? join(dirname(page), file) : page;
      return !existsSync(path) || (anchor && !anchorsOf(path).includes(anchor));
    },
  );
  expect(broken.map(([link]) => link)).toEqual([]);
});

it('explains each error code, and no other', () => {
  const codesIn = (path, pattern) =>
    [...read(path).matchAll(pattern)].map(([, code]) => code).sort();
  expect(codesIn('docs/errors.md', /^\| `([A-Z_]+)`/gm)).toEqual(
    codesIn('lib/format/error.ts', /^ {2}\| '([A-Z_]+)'/gm),
  );
});

it.each(Object.keys(PRESETS))('gives the true epoch and last date of %s', (name) => {
  const { epoch, lastMs } = layoutOf(createCodec({ layout: name }));
  const lastDate = new Date(lastMs).toISOString().slice(0, 10);
  expect(read('docs/layouts.md')).toMatch(
    new RegExp(`^\\| \`${name}\` .*\\| ${epoch} +\\| ${lastDate} `, 'm'),
  );
});
