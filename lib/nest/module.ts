import { Logger, Module } from '@nestjs/common';
import type {
  DynamicModule,
  FactoryProvider,
  ModuleMetadata,
  Provider,
  Type,
} from '@nestjs/common';
import { ModulesContainer } from '@nestjs/core';
import { invalidOption } from '../format/error.js';
import { OptionBag } from '../options/setting.js';
import { boot } from '../worker-id/boot.js';
import type { SnowflakeOptions } from '../options/types.js';
import { appEnvironment } from './environment.js';
import { findProvider } from './find-provider.js';
import { SnowflakeHealthIndicator } from './health.js';
import { Listing, listingProviders } from './current-generator.js';
import { SnowflakeService } from './service.js';
import { stampingExports, stampingProviders } from './stamping/providers.js';
import { generatorSymbol, getSnowflakeToken } from './tokens.js';

interface Registration {
  /**
   * Makes this a further generator, injected with `@InjectSnowflake(name)`.
   * @default none: the generator is injected as `SnowflakeService`
   */
  name?: string;
  /**
   * Whether every module can inject it without importing this one.
   * @default true
   */
  isGlobal?: boolean;
}

/** The options of {@link SnowflakeModule.forRoot}. */
export interface SnowflakeModuleOptions extends SnowflakeOptions, Registration {}

/** What `useClass` and `useExisting` name. */
export interface SnowflakeOptionsFactory {
  createSnowflakeOptions(): SnowflakeOptions | Promise<SnowflakeOptions>;
}

/** The options of {@link SnowflakeModule.forRootAsync}. Give one of the three `use` options. */
export interface SnowflakeModuleAsyncOptions extends Registration {
  /** Modules that export what is injected. */
  imports?: ModuleMetadata['imports'];
  /** The arguments of `useFactory`. */
  inject?: FactoryProvider['inject'];
  /** Returns the options. */
  useFactory?: FactoryProvider<SnowflakeOptions>['useFactory'];
  /** A class to instantiate and ask for the options. */
  useClass?: Type<SnowflakeOptionsFactory>;
  /** A provider to ask for the options. */
  useExisting?: Type<SnowflakeOptionsFactory>;
}

/** Makes every generator of an app that has one, in place of a real boot. `/testing` provides it. */
export interface StandIn {
  create(options: SnowflakeOptions, name: string | undefined): Promise<SnowflakeService>;
}

export const STAND_IN = Symbol.for('nestjs-snowflake-id/stand-in');

const OPTIONS = Symbol('SnowflakeOptions');
const SOURCES = ['useFactory', 'useClass', 'useExisting'] as const;

/** Registers an injectable {@link SnowflakeService}. */
@Module({})
export class SnowflakeModule {
  /**
   * @example
   * SnowflakeModule.forRoot({ workerId: 7, epoch: '2024-01-01' })
   */
  static forRoot(options: SnowflakeModuleOptions = {}): DynamicModule {
    if (typeof options !== 'object' || options === null) {
      throw invalidOption('options', options, 'Use an object, such as { workerId: 7 }.');
    }
    const { name, isGlobal, ...generatorOptions } = options;
    return register({ name, isGlobal }, [{ provide: OPTIONS, useValue: generatorOptions }]);
  }

  /**
   * For options that come from other providers.
   * @example
   * SnowflakeModule.forRootAsync({ inject: [Redis], useFactory: (redis) => ({ workerId: redisLease(redis) }) })
   */
  static forRootAsync(options: SnowflakeModuleAsyncOptions): DynamicModule {
    const bag = new OptionBag(options, ['name', 'isGlobal', 'imports', 'inject', ...SOURCES]);
    const given = SOURCES.filter((source) => bag.get(source));
    if (given.length !== 1) {
      throw invalidOption('forRootAsync source', given, `Give one of: ${SOURCES.join(', ')}.`);
    }
    return { ...register(options, optionProviders(options)), imports: options.imports };
  }
}

function optionProviders(options: SnowflakeModuleAsyncOptions): Provider[] {
  const { useFactory, inject, useClass, useExisting } = options;
  if (useFactory) return [{ provide: OPTIONS, useFactory, inject }];
  const ask = (factory: Partial<SnowflakeOptionsFactory>): unknown => {
    if (factory.createSnowflakeOptions) return factory.createSnowflakeOptions();
    throw invalidOption(
      'options factory',
      useClass ?? useExisting,
      'Add createSnowflakeOptions().',
    );
  };
  const provider = { provide: OPTIONS, useFactory: ask, inject: [useClass ?? useExisting!] };
  return useClass ? [useClass, provider] : [provider];
}

function register({ name, isGlobal }: Registration, providers: Provider[]): DynamicModule {
  if (name !== undefined && (typeof name !== 'string' || name.trim() === '')) {
    throw invalidOption('name', name, 'Use some text, or leave it out for the default generator.');
  }
  const logger = new Logger(name === undefined ? 'Snowflake' : `Snowflake ${name}`);
  const token = getSnowflakeToken(name);
  const generator: Provider[] = [
    {
      provide: token,
      inject: [OPTIONS, ModulesContainer, Listing],
      useFactory: async (
        options: SnowflakeOptions,
        modules: ModulesContainer,
        listing: Listing,
      ) => {
        // Not an optional injection, which `useMocker` would fill with a mock.
        const standIn = await findProvider<StandIn>(modules, (found) => found === STAND_IN);
        return listing.list(
          (await standIn?.create(options, name)) ??
            new SnowflakeService(...(await boot(options, await appEnvironment(modules), logger))),
        );
      },
    },
  ];
  if (name === undefined) {
    generator.push(
      { provide: generatorSymbol(name), useExisting: token },
      SnowflakeHealthIndicator,
    );
  }
  return {
    module: SnowflakeModule,
    global: new OptionBag({ isGlobal }, ['isGlobal']).boolean('isGlobal', true),
    providers: [...providers, ...listingProviders(name, token), ...generator, ...stampingProviders],
    exports: [...generator, ...stampingExports],
  };
}
