import { deepStrictEqual, ok } from 'node:assert';
import { readdirSync, readFileSync } from 'node:fs';
import { dirname, join } from 'node:path';

const BUILT = /^dist\/(esm|cjs)\/(.+?)\.(c?js|d\.c?ts)$/;
const SHARED_OR_DOCS = /^(dist\/(esm|cjs)\/shared-[\w-]+\.js$|docs\/|README)/;
const OTHERS = ['CHANGELOG.md', 'LICENSE', 'dist/cjs/package.json', 'package.json'];

const filesIn = (folder) =>
  readdirSync(folder, { recursive: true, withFileTypes: true })
    .filter((entry) => entry.isFile())
    .map((entry) => join(entry.parentPath, entry.name).slice(folder.length + 1))
    .sort();

/** The package in `folder` holds the build of the checkout's lib/, with its editor help, and little else. */
export function checkContents(folder, checkout) {
  const files = filesIn(folder);
  const sources = filesIn(join(checkout, 'lib')).map((file) => file.replace(/\.c?ts$/, ''));
  deepStrictEqual(
    files.filter(
      (file) =>
        !SHARED_OR_DOCS.test(file) &&
        !sources.includes(BUILT.exec(file)?.[2]) &&
        !OTHERS.includes(file),
    ),
    [],
  );
  for (const page of files.filter((file) => file.endsWith('.md'))) {
    const links = readFileSync(join(folder, page), 'utf8').matchAll(/\]\((?!https?:)([^)#]+)/g);
    for (const [, link] of links) {
      ok(
        files.includes(join(dirname(page), link)),
        `${page} links to ${link}, which is not packed`,
      );
    }
  }
  for (const build of ['esm', 'cjs']) {
    const options = readFileSync(join(folder, 'dist', build, 'options/types.d.ts'), 'utf8');
    ok(options.includes('@default SNOWFLAKE_WORKER_ID'), `dist/${build} has lost its doc comments`);
  }
}

/** A peer range may claim no version below those that the matrix runs. Drivers take any. */
export function checkPeerRanges(folder, apps) {
  const { peerDependencies } = JSON.parse(readFileSync(join(folder, 'package.json'), 'utf8'));
  for (const [name, ranges] of Object.entries(peerDependencies)) {
    for (const range of ranges.split(' || ').filter((range) => range !== '*')) {
      const isRun = Object.values(apps).some(({ packages }) => `^${packages[name]}` === range);
      ok(isRun, `No app installs the low end of ${name}@${range}`);
    }
  }
}
