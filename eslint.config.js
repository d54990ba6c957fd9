import js from '@eslint/js';
import { defineConfig } from 'eslint/config';
import ts from 'typescript-eslint';

const NEST = ['@nestjs/*', 'rxjs'];
const ROOTS = ['**/index.js', '**/core.js', 'nestjs-snowflake-id'];

/** Imports point one way: each folder uses only those that are listed before it. */
const layer = (folder, ...banned) => ({
  files: [`lib/${folder}/**`],
  rules: { 'no-restricted-imports': ['error', { patterns: [...ROOTS, ...banned] }] },
});

export default defineConfig(
  { ignores: ['**/dist', '**/generated'] },
  js.configs.recommended,
  ts.configs.recommended,
  // TypeScript reports undefined names in the source, and running them does in the scripts.
  { rules: { 'no-undef': 'off' } },
  {
    files: ['lib/**/*.ts'],
    extends: [ts.configs.recommendedTypeChecked],
    languageOptions: { parserOptions: { projectService: true } },
    rules: { '@typescript-eslint/require-await': 'off' },
  },
  {
    files: ['lib/**/*.ts', 'sample-app/**/*.ts'],
    rules: {
      '@typescript-eslint/explicit-function-return-type': ['error', { allowExpressions: true }],
    },
  },
  layer('format', ...NEST, 'node:*', '../*'),
  layer('generator', ...NEST, '../*/*', '!../format/*'),
  layer('{options,worker-id}', ...NEST, '**/nest/*', '**/integrations/*', '**/cli/*'),
  layer('cli', ...NEST, '**/nest/*', '**/integrations/*'),
  layer('nest', '**/integrations/*', '**/cli/*'),
  layer('integrations', '**/cli/*'),
  {
    files: ['sample-app/**'],
    rules: { 'no-restricted-imports': ['error', { patterns: ['**/lib/*', '**/dist/*'] }] },
  },
);
