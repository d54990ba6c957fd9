import { availableParallelism } from 'node:os';

const base = {
  testMatch: ['**/*.test.ts'],
  extensionsToTreatAsEsm: ['.ts'],
  transform: { '\\.c?ts$': ['ts-jest', { useESM: true, tsconfig: 'test/tsconfig.json' }] },
  moduleNameMapper: {
    '^(\\.{1,2}/.*)\\.js$': '$1',
    '^(\\.{1,2}/.*)\\.cjs$': ['$1.cjs', '$1.cts'],
    // Fastify's middleware plugin requires an ESM-only version, which Jest loads only on Node 24.9.
    '^path-to-regexp$': '<rootDir>/node_modules/path-to-regexp',
  },
  reporters: ['default', '<rootDir>/test/support/skip-reporter.js'],
  // Jest would use one worker on two cores, but the slow tests mostly wait.
  maxWorkers: Math.max(availableParallelism() - 1, 2),
  maxConcurrency: 8,
  testTimeout: 60_000,
};

// The packages under test/e2e/stack have heavy dependencies of their own: see `npm run test:stack`.
export default process.env.STACK
  ? {
      ...base,
      roots: ['test/e2e/stack'],
      // Nest and the library load the transports from the top folder, which does not have them.
      modulePaths: ['<rootDir>/test/e2e/stack/transports/node_modules'],
    }
  : { ...base, roots: ['test'], modulePathIgnorePatterns: ['<rootDir>/test/e2e/(stack|package)/'] };
