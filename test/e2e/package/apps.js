// The apps of the matrix. Those named "oldest" pin the low end of every peer range.

/** The newest release of each line. */
export const NODES = ['20', '22', '24', '26'];
/** The oldest that conda-forge has of each line in `engines`, from the first long-term release on. */
const OLDEST_NODES = ['20.9.0', '22.3.0', '24.3.0', '25.2.1', '26.1.0'];

const nest = (version) => ({
  '@nestjs/common': version,
  '@nestjs/core': version,
  '@nestjs/platform-express': version,
  '@nestjs/testing': version,
  'reflect-metadata': '^0.2',
  rxjs: '^7',
});
const transports = (version) => ({
  '@nestjs/microservices': version,
  '@nestjs/websockets': version,
  '@nestjs/platform-ws': version,
  ws: '^8',
  '@types/ws': '^8',
});
const validation = (version) => ({ 'class-validator': version, 'class-transformer': '0.5.1' });
const typeorm = (version) => ({ typeorm: version, 'sql.js': '^1' });

const NEST_12 = { ...nest('^12'), typescript: '~6.0' };
const NEST_11 = { ...nest('^11'), typescript: '^5' };
const NEST_10 = { ...nest('^10'), typescript: '^5' };
const JEST = { jest: '^30', 'ts-jest': '~29.4', '@types/jest': '^30' };
const JEST_29 = { ...JEST, jest: '^29', '@types/jest': '^29' };
const VITEST = { vitest: '^4' };
const ESBUILD = { esbuild: '^0.28' };
const BUNDLERS = { ...ESBUILD, '@nestjs/cli': '^11', 'ts-loader': '^9' };
const RSPACK = { '@nestjs/cli': '^12', '@rspack/core': '^2', 'webpack-node-externals': '^3' };
const WEBPACK_12 = {
  '@nestjs/cli': '^12',
  webpack: '^5',
  'webpack-node-externals': '^3',
  'ts-loader': '^9',
  'tsconfig-paths-webpack-plugin': '^4',
  'fork-ts-checker-webpack-plugin': '^9',
};

const PEERS_12 = {
  ...validation('^0.15'),
  ...typeorm('^1'),
  ...transports('^12'),
  '@nestjs/config': '^12',
  '@nestjs/swagger': '^12',
  graphql: '^16',
};
const PEERS_11 = {
  ...validation('^0.14'),
  ...typeorm('^0.3'),
  ...transports('^11'),
  '@nestjs/config': '^4',
  '@nestjs/swagger': '^11',
  graphql: '^16',
};
const PEERS_10 = {
  ...PEERS_11,
  ...transports('^10'),
  '@nestjs/config': '^3',
  '@nestjs/swagger': '8.0.0',
};

/**
 * What an app installs decides its features, test runners and bundlers. `format` is `esm`,
 * `commonjs`, or `node10` for the older module resolution of Nest 10's template.
 */
export const APPS = {
  'nest-12': {
    quick: true,
    format: 'esm',
    packages: { ...NEST_12, ...PEERS_12, ...JEST, ...VITEST },
  },
  'nest-11': { format: 'commonjs', packages: { ...NEST_11, ...PEERS_11, ...JEST } },
  'nest-10': { quick: true, format: 'node10', packages: { ...NEST_10, ...PEERS_10, ...JEST_29 } },

  // Jest can require Nest 12, which is ESM only, from Node 24.9 on.
  'nest-12-commonjs': {
    format: 'commonjs',
    jestFromNode: 24,
    packages: { ...NEST_12, ...validation('^0.15'), ...JEST, ...WEBPACK_12 },
  },

  'nest-12-oldest': {
    format: 'esm',
    // Nest 12 and Vitest need a Node that can `require` an ES module.
    nodes: ['20.19.3', '22.12.0', ...OLDEST_NODES.slice(2)],
    packages: {
      ...NEST_12,
      ...nest('12.0.1'),
      ...transports('12.0.1'),
      ...validation('0.15.1'),
      ...typeorm('1.0.0'),
      ...VITEST,
      '@nestjs/swagger': '12.0.0',
      '@nestjs/terminus': '12.0.0',
      graphql: '17.0.0',
    },
  },
  'nest-11-oldest': {
    format: 'commonjs',
    nodes: OLDEST_NODES,
    packages: {
      ...NEST_11,
      ...nest('11.0.1'),
      ...transports('11.0.1'),
      ...JEST_29,
      '@nestjs/platform-ws': '11.0.5',
      '@nestjs/swagger': '11.0.0',
      '@nestjs/terminus': '11.0.0',
      'reflect-metadata': '0.2.0',
    },
  },
  'nest-10-oldest': {
    format: 'node10',
    nodes: OLDEST_NODES,
    packages: {
      ...NEST_10,
      ...nest('10.0.0'),
      ...transports('10.0.0'),
      ...validation('0.14.0'),
      ...typeorm('0.3.12'),
      ...JEST_29,
      '@nestjs/config': '3.0.0',
      '@nestjs/swagger': '7.0.0',
      '@nestjs/terminus': '10.0.0',
      graphql: '16.0.0',
      'reflect-metadata': '0.1.13',
      rxjs: '7.2.0',
    },
  },

  'nest-12-no-peers': {
    quick: true,
    format: 'esm',
    packages: { ...NEST_12, ...VITEST, ...ESBUILD, ...RSPACK },
  },
  'nest-11-no-peers': { format: 'commonjs', packages: { ...NEST_11, ...JEST, ...BUNDLERS } },
  'nest-12-validated': {
    format: 'esm',
    packages: {
      ...NEST_12,
      ...validation('^0.15'),
      ...ESBUILD,
      ...RSPACK,
      '@nestjs/config': '^12',
    },
  },
  'nest-11-validated': {
    quick: true,
    format: 'commonjs',
    packages: { ...NEST_11, ...validation('^0.14'), ...BUNDLERS, '@nestjs/config': '^4' },
  },

  'nest-12-pnpm': { pnpm: true, format: 'esm', packages: { ...NEST_12, ...PEERS_12, ...VITEST } },
  'nest-11-pnpm': {
    pnpm: true,
    format: 'commonjs',
    packages: { ...NEST_11, ...validation('^0.14'), ...JEST },
  },
  'nest-12-git': { git: true, format: 'esm', packages: { ...NEST_12, ...PEERS_12, ...VITEST } },
  'nest-11-git': { git: true, format: 'commonjs', packages: { ...NEST_11, ...PEERS_11, ...JEST } },
};
