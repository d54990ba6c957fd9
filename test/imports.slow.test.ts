import { execFileSync } from 'node:child_process';
import { readdirSync, readFileSync } from 'node:fs';
import { isBuiltin } from 'node:module';
import { join } from 'node:path';
import { expect, test } from '@jest/globals';
import ts from 'typescript';

const manifest = JSON.parse(readFileSync('package.json', 'utf8'));
const peers = Object.keys(manifest.peerDependencies);
const requiredPeers = peers.filter((name) => !manifest.peerDependenciesMeta[name]?.optional);

function packagesOf(specifiers) {
  const foreign = specifiers.filter((name) => !name.startsWith('.') && !isBuiltin(name));
  return [...new Set(foreign.map((name) => /^(@[^/]+\/)?[^/]+/.exec(name)[0]))].sort();
}

/** The packages that the library's own files ask for while an entry point loads. */
function loadedBy(entry) {
  const script = `
    const Module = require('node:module');
    const dist = require('node:path').resolve('dist');
    const asked = [];
    const { require: load } = Module.prototype;
    Module.prototype.require = function (name) {
      if (this.filename?.startsWith(dist)) asked.push(name);
      return load.call(this, name);
    };
    require(process.argv[1]);
    console.log(JSON.stringify(asked));`;
  const args = ['-e', script, manifest.exports[entry].require];
  return packagesOf(JSON.parse(execFileSync(process.execPath, args, { encoding: 'utf8' })));
}

test('lib/ imports only Node and its declared peers, and uses each of them', () => {
  const specifiers = readdirSync('lib', { recursive: true, encoding: 'utf8' })
    .filter((file) => /\.c?ts$/.test(file))
    .flatMap(
      (file) =>
        ts.preProcessFile(readFileSync(join('lib', file), 'utf8'), true, true).importedFiles,
    )
    .map(({ fileName }) => fileName);
  // Nest loads reflect-metadata, and the library uses its globals.
  expect(packagesOf([...specifiers, 'reflect-metadata'])).toEqual([...peers].sort());
  expect(manifest.dependencies).toBeUndefined();
});

test.each(['./core', './redis', './postgres', './mysql', './mongodb'])(
  '%s loads no package',
  (entry) => {
    expect(loadedBy(entry)).toEqual([]);
  },
);

test.each([
  ['.', []],
  ['./testing', []],
  ['./typeorm', ['typeorm']],
  ['./graphql', ['graphql']],
  ['./swagger', ['@nestjs/swagger']],
])('of the optional peers, %s loads %j', (entry, expected) => {
  expect(loadedBy(entry).filter((name) => !requiredPeers.includes(name))).toEqual(expected);
});
