import { readdirSync, readFileSync } from 'node:fs';
import { resolve } from 'node:path';
import ts from 'typescript';

export const PAGES = [
  'README.md',
  'README.zh-CN.md',
  'CHANGELOG.md',
  ...readdirSync('docs').flatMap((name) => (name.endsWith('.md') ? `docs/${name}` : [])),
];

export const read = (path) => readFileSync(path, 'utf8');

const manifest = JSON.parse(read('package.json'));
const isAtTop = (name) => [manifest.name, ...Object.keys(manifest.devDependencies)].includes(name);
const packagesOf = (code) => [...code.matchAll(/ from '((?:@[\w-]+\/)?[\w-]+)[/']/g)];

/** Every TypeScript block of the docs. `isHeavy` says that it imports from test/e2e/stack. */
export const SAMPLES = PAGES.flatMap((page) =>
  [...read(page).matchAll(/^```ts\n(.*?)^```$/gms)].map(([, code], at) => ({
    path: resolve(`${page}.${at + 1}.ts`),
    code,
    isHeavy: !packagesOf(code).every(([, name]) => isAtTop(name)),
  })),
);

/** Checks each sample as a strict module of its own, against the built package. */
export function typeErrors(samples, paths = {}) {
  const options = {
    target: ts.ScriptTarget.ES2023,
    module: ts.ModuleKind.NodeNext,
    types: ['node'],
    strict: true,
    skipLibCheck: true,
    experimentalDecorators: true,
    paths,
  };
  const files = new Map(samples.map(({ path, code }) => [path, code]));
  const host = ts.createCompilerHost(options);
  host.readFile = (path) => files.get(resolve(path)) ?? ts.sys.readFile(path);
  const program = ts.createProgram([...files.keys()], options, host);
  return ts.formatDiagnostics(ts.getPreEmitDiagnostics(program), host);
}
