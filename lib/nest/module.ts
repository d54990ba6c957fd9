import { Module } from '@nestjs/common';
import type {
  DynamicModule,
  FactoryProvider,
  ModuleMetadata,
  Provider,
  Type,
} from '@nestjs/common';
import { invalidOption } from '../format/error.js';
import { OptionBag } from '../options/setting.js';
import type { SnowflakeOptions } from '../options/types.js';
import { generatorProviders, OPTIONS } from './generator-providers.js';
import { SnowflakeHealthIndicator } from './health.js';
import { stampingProviders } from './stamping/providers.js';
import { generatorSymbol, getSnowflakeToken } from './tokens.js';

interface Placement {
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
export interface SnowflakeModuleOptions extends SnowflakeOptions, Placement {}

/** What `useClass` and `useExisting` name. */
export interface SnowflakeOptionsFactory {
  createSnowflakeOptions(): SnowflakeOptions | Promise<SnowflakeOptions>;
}

/** The options of {@link SnowflakeModule.forRootAsync}. Give one of the three `use` options. */
export interface SnowflakeModuleAsyncOptions extends Placement {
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

const SOURCES = ['useFactory', 'useClass', 'useExisting'] as const;

/** Registers an injectable `SnowflakeService`. */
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

function register({ name, isGlobal }: Placement, providers: Provider[]): DynamicModule {
  if (name !== undefined && (typeof name !== 'string' || name.trim() === '')) {
    throw invalidOption('name', name, 'Use some text, or leave it out for the default generator.');
  }
  const token = getSnowflakeToken(name);
  const ofDefault: Provider[] =
    name === undefined
      ? [{ provide: generatorSymbol(name), useExisting: token }, SnowflakeHealthIndicator]
      : [];
  return {
    module: SnowflakeModule,
    global: new OptionBag({ isGlobal }, ['isGlobal']).boolean('isGlobal', true),
    providers: [...providers, ...generatorProviders(name), ...ofDefault, ...stampingProviders],
    exports: [token, ...ofDefault, ...stampingProviders],
  };
}
