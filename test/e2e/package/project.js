import { match, strictEqual } from 'node:assert';
import {
  cpSync,
  existsSync,
  mkdtempSync,
  readFileSync,
  renameSync,
  rmSync,
  writeFileSync,
} from 'node:fs';
import { delimiter, dirname, join } from 'node:path';
import { fileURLToPath } from 'node:url';
import { npm, run } from './shell.js';

const TEMPLATE = fileURLToPath(new URL('app', import.meta.url));
const COMMAND = 'node_modules/.bin/snowflake-id';

/** The package that each file of app/src/features needs. */
const FEATURES = {
  orders: '@nestjs/core',
  subpaths: '@nestjs/core',
  config: '@nestjs/config',
  validation: 'class-validator',
  swagger: '@nestjs/swagger',
  graphql: 'graphql',
  typeorm: 'typeorm',
  transports: '@nestjs/microservices',
  health: '@nestjs/terminus',
};

const NEST_BUILD = 'node_modules/@nestjs/cli/bin/nest.js build';

/** Each puts the whole app into bundle/, and is tried where the app has the package it needs. */
const BUNDLERS = {
  esbuild: { needs: 'esbuild', command: 'esbuild.mjs' },
  webpack: {
    needs: 'ts-loader',
    command: `${NEST_BUILD} --webpack --webpackPath webpack.config.cjs`,
  },
  rspack: {
    needs: '@rspack/core',
    command: `${NEST_BUILD} --builder rspack --bundle-dependencies --rspackPath rspack.config.cjs`,
  },
};

/** One app of the matrix, in a folder outside the checkout. */
export class Project {
  constructor(folder, app) {
    this.folder = folder;
    this.app = app;
    this.isEsm = app.format === 'esm';
    this.features = Object.keys(FEATURES).filter((name) => this.has(FEATURES[name]));
    this.bundlers = Object.keys(BUNDLERS).filter((name) => this.has(BUNDLERS[name].needs));
  }

  has(name) {
    return name in this.app.packages;
  }

  /** `source` is a tarball or a git URL. */
  install(source, pnpm) {
    cpSync(TEMPLATE, this.folder, { recursive: true });
    for (const name of Object.keys(FEATURES).filter((name) => !this.features.includes(name))) {
      rmSync(join(this.folder, `src/features/${name}.ts`));
    }
    for (const [file, content] of Object.entries(this.files())) {
      const text = typeof content === 'string' ? content : JSON.stringify(content);
      writeFileSync(join(this.folder, file), text);
    }
    if (this.app.pnpm) {
      const strict = ['--config.hoist=false', '--config.auto-install-peers=false'];
      run(this.folder, pnpm, ['add', source, '--ignore-scripts', ...strict]);
    } else {
      npm(this.folder, 'install', source, '--no-audit', '--no-fund', '--prefer-offline');
    }
    const hasValidator = existsSync(join(this.folder, 'node_modules/class-validator'));
    strictEqual(hasValidator, this.has('class-validator'), 'class-validator was brought along');
  }

  /** What the ranges came to. */
  versions() {
    const manifest = (name) =>
      readFileSync(join(this.folder, 'node_modules', name, 'package.json'));
    return Object.keys(this.app.packages)
      .filter((name) => !name.startsWith('@types/'))
      .map((name) => `${name}@${JSON.parse(manifest(name)).version}`);
  }

  files() {
    const { format, packages } = this.app;
    const imports = this.features.map(
      (name) => `import { feature as ${name} } from './features/${name}.js';\n`,
    );
    return {
      'src/features.ts': `${imports.join('')}export const features = [${this.features.join()}];\n`,
      'package.json': {
        private: true,
        type: this.isEsm ? 'module' : 'commonjs',
        dependencies: { ...packages, '@types/node': '^20' },
        jest: {
          roots: ['test'],
          transform: { '\\.ts$': ['ts-jest', { useESM: this.isEsm }] },
          moduleNameMapper: { '^(\\.{1,2}/.*)\\.js$': '$1' },
          extensionsToTreatAsEsm: this.isEsm ? ['.ts'] : [],
        },
      },
      'tsconfig.json': {
        compilerOptions: {
          module: format === 'node10' ? 'commonjs' : 'nodenext',
          target: format === 'node10' ? 'es2021' : 'es2023',
          isolatedModules: format !== 'node10',
          experimentalDecorators: true,
          emitDecoratorMetadata: true,
          strict: true,
          // With no optional peer, our declarations are checked too: none may refer to one.
          skipLibCheck: this.features.length > 2,
          types: this.has('jest') ? ['node', 'jest'] : ['node'],
          rootDir: '.',
          outDir: 'dist',
        },
        include: ['src', ...(this.has('jest') ? ['test'] : [])],
      },
    };
  }

  /** What is done once, by name. */
  builds() {
    const build = (...args) => run(this.folder, process.execPath, args);
    const bundle = (name) => {
      build(...BUNDLERS[name].command.split(' '));
      renameSync(join(this.folder, 'bundle'), this.bundleFolder(name));
    };
    return {
      tsc: () => build('node_modules/typescript/bin/tsc'),
      ...Object.fromEntries(this.bundlers.map((name) => [name, () => bundle(name)])),
    };
  }

  /** A bundle runs beside the app's folder, where no node_modules can make up for a gap in it. */
  bundleFolder(bundler) {
    return `${this.folder}-${bundler}`;
  }

  /** What is done on each Node, by name. */
  runs(node, major) {
    // Saved timestamps and locks stay apart from those of the machine's own apps.
    const state = mkdtempSync(join(dirname(this.folder), 'state-'));
    const PATH = `${dirname(node)}${delimiter}${process.env.PATH}`;
    const env = { PATH, XDG_STATE_HOME: state, SNOWFLAKE_NAMESPACE: state, NO_COLOR: '1' };
    const inApp = (...args) => run(this.folder, node, args, env);
    const start = (folder, main) => strictEqual(run(folder, node, [main], env), 'checked\n');
    const startBundle = (name) =>
      start(this.bundleFolder(name), this.isEsm ? 'main.mjs' : 'main.js');
    const { jestFromNode } = this.app;
    const hasJest = this.has('jest') && major >= (jestFromNode ?? 0);
    const jestFlags = this.isEsm || jestFromNode ? ['--experimental-vm-modules'] : [];
    return {
      start: () => start(this.folder, 'dist/src/main.js'),
      command: () => match(run(this.folder, COMMAND, ['generate'], env), /^\d{19}\n$/),
      ...(hasJest && { jest: () => inApp(...jestFlags, 'node_modules/jest/bin/jest.js') }),
      ...(this.has('vitest') && { vitest: () => inApp('node_modules/vitest/vitest.mjs', 'run') }),
      ...Object.fromEntries(
        this.bundlers.map((name) => [`${name} bundle`, () => startBundle(name)]),
      ),
    };
  }
}
