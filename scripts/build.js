// Compiles lib/ into dist/modules, and joins that into a few files: Node takes several times as
// long to load a hundred small ones. ESM is for Nest 12, and CommonJS for Jest on Nest 10 and 11.
import { execFileSync } from 'node:child_process';
import { cpSync, readFileSync, rmSync, writeFileSync } from 'node:fs';
import { createRequire } from 'node:module';
import { isAbsolute, relative, resolve } from 'node:path';
import { rollup } from 'rollup';

const MODULES = resolve('dist/modules');
const { exports, bin } = JSON.parse(readFileSync('package.json', 'utf8'));
const entries = [...Object.values(exports).map((it) => it.import), ...Object.values(bin)]
  .filter(Boolean)
  .map((path) => relative('dist/esm', path).replaceAll('\\', '/').replace(/\.js$/, ''));

/** Jest cannot run import() in CommonJS. A bare require() in a `try` also stays optional in bundlers. */
const importAsRequire = {
  name: 'import-as-require',
  renderDynamicImport: () => ({ left: 'require(', right: ')' }),
};

async function bundle(format, names) {
  const folder = resolve('dist', format);
  // Types, and the CommonJS files that load optional peers, stay as they are.
  cpSync(MODULES, folder, { recursive: true, filter: (path) => !path.endsWith('.js') });
  const build = await rollup({
    input: Object.fromEntries(names.map((name) => [name, resolve(MODULES, `${name}.js`)])),
    external: (id) => id.endsWith('.cjs') || !(id.startsWith('.') || isAbsolute(id)),
    context: 'this',
  });
  await build.write({
    dir: folder,
    format,
    chunkFileNames: 'shared-[name].js',
    minifyInternalExports: false,
    hoistTransitiveImports: false,
    plugins: format === 'cjs' ? [importAsRequire] : [],
    esModule: true,
  });
}

rmSync('dist', { recursive: true, force: true });
const tsc = createRequire(import.meta.url).resolve('typescript/bin/tsc');
execFileSync(process.execPath, [tsc], { stdio: 'inherit' });
await bundle('esm', entries);
await bundle(
  'cjs',
  entries.filter((name) => !name.startsWith('cli/')),
);
writeFileSync('dist/cjs/package.json', '{ "type": "commonjs" }\n');
