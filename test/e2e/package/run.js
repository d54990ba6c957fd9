// Installs the package into apps outside the checkout, as a new user would, and runs them.
//
//   npm run test:package                  every app, on each of its Nodes
//   npm run test:package -- --quick       a few apps, on the running Node
//   npm run test:package -- nest-11-git   the named apps of apps.js; add --keep to keep their folders
//
// Other Nodes come from conda-forge through micromamba, unless NODE_FOLDERS lists folders that
// each hold a `node`, in the manner of PATH. The git apps install the last commit.
import { existsSync, mkdirSync, mkdtempSync, readdirSync, rmSync, writeFileSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { delimiter, join, resolve } from 'node:path';
import { pathToFileURL } from 'node:url';
import { parseArgs } from 'node:util';
import { APPS, NODES } from './apps.js';
import { Project } from './project.js';
import { npm, run } from './shell.js';
import { checkContents, checkPeerRanges } from './tarball.js';

const TOOLS = { publint: '^0.3', '@arethetypeswrong/cli': '^0.18', pnpm: '^10' };

const { values: flags, positionals } = parseArgs({
  options: { quick: { type: 'boolean' }, keep: { type: 'boolean' } },
  allowPositionals: true,
});
const unknown = positionals.find((name) => !Object.hasOwn(APPS, name));
if (unknown) throw new Error(`No app is named ${unknown}. Use: ${Object.keys(APPS).join(', ')}.`);
const usual = Object.keys(APPS).filter((name) => !flags.quick || APPS[name].quick);
const names = positionals.length > 0 ? positionals : usual;

const checkout = process.cwd();
const work = mkdtempSync(join(tmpdir(), 'snowflake-package-'));
const tool = (name) => join(work, 'tools/node_modules/.bin', name);
const failures = [];

/** Runs and reports one step, and says whether it passed. */
function step(name, action) {
  const start = Date.now();
  try {
    action();
    console.log(`ok    ${name} (${((Date.now() - start) / 1000).toFixed(1)} s)`);
    return true;
  } catch (error) {
    console.log(`FAIL  ${name}\n${error.message}\n`);
    failures.push(name);
    return false;
  }
}

function findNodes(versions) {
  if (flags.quick) return [process.execPath];
  const given = process.env.NODE_FOLDERS?.split(delimiter).filter((folder) => folder.trim());
  if (given?.length) return given.map((folder) => resolve(folder.trim(), 'node'));

  return versions.map((version) => {
    const prefix = join(work, `node-${version}`);
    const from = ['--override-channels', '-c', 'conda-forge', `nodejs=${version}`];
    if (!existsSync(prefix)) run(work, 'micromamba', ['create', '-y', '-p', prefix, ...from]);
    return join(prefix, 'bin/node');
  });
}

function pack() {
  npm(checkout, 'pack', '--pack-destination', work);
  const tarball = join(
    work,
    readdirSync(work).find((file) => file.endsWith('.tgz')),
  );
  run(work, 'tar', ['xzf', tarball]);
  mkdirSync(join(work, 'tools'));
  writeFileSync(join(work, 'tools/package.json'), JSON.stringify({ dependencies: TOOLS }));
  npm(join(work, 'tools'), 'install', '--ignore-scripts', '--no-audit', '--prefer-offline');

  step('tarball: contents', () => checkContents(join(work, 'package'), checkout));
  step('tarball: peer ranges', () => checkPeerRanges(join(work, 'package'), APPS));
  step('tarball: publint', () => run(work, tool('publint'), ['run', tarball, '--strict']));
  step('tarball: attw', () => run(work, tool('attw'), [tarball]));
  return tarball;
}

function tryApp(name, tarball) {
  const project = new Project(join(work, name), APPS[name]);
  const source = APPS[name].git ? `git+${pathToFileURL(checkout)}` : tarball;
  const setUp = { install: () => project.install(source, tool('pnpm')), ...project.builds() };
  if (!Object.entries(setUp).every(([what, action]) => step(`${name}: ${what}`, action))) return;
  console.log(`      ${project.versions().join(' ')}`);

  for (const node of findNodes(APPS[name].nodes ?? NODES)) {
    const version = run(work, node, ['--version']).trim();
    for (const [what, action] of Object.entries(project.runs(node, parseInt(version.slice(1))))) {
      step(`${name}: ${what} on Node ${version}`, action);
    }
  }
  if (!flags.keep) rmSync(project.folder, { recursive: true });
}

try {
  const tarball = pack();
  for (const name of names) tryApp(name, tarball);
} finally {
  if (flags.keep) console.log(`Kept ${work}`);
  else rmSync(work, { recursive: true, force: true });
}
console.log(failures.length === 0 ? '\nAll passed.' : `\nFailed:\n  ${failures.join('\n  ')}`);
process.exitCode = failures.length === 0 ? 0 : 1;
