// Bundles what tsc compiled, since esbuild emits no decorator metadata.
import { build } from 'esbuild';
import { isMissing } from './is-missing.mjs';
import manifest from './package.json' with { type: 'json' };

const format = manifest.type === 'module' ? 'esm' : 'cjs';
const requireInEsm = `import { createRequire as makeRequire } from 'node:module';
const require = makeRequire(import.meta.url);`;

await build({
  entryPoints: ['dist/src/main.js'],
  outfile: `bundle/main.${format === 'esm' ? 'mjs' : 'js'}`,
  bundle: true,
  platform: 'node',
  format,
  banner: { js: format === 'esm' ? requireInEsm : '' },
  plugins: [
    {
      name: "excuse only Nest's own optional packages",
      setup: ({ onResolve }) =>
        onResolve({ filter: /^[^.]/ }, ({ path, importer }) =>
          /node_modules.@nestjs/.test(importer) && isMissing(path) ? { external: true } : undefined,
        ),
    },
  ],
});
