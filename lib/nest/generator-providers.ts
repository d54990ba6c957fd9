import { Logger, type Provider } from '@nestjs/common';
import { ApplicationConfig, ModulesContainer } from '@nestjs/core';
import { issuerOf } from '../generator/generator.js';
import type { SnowflakeOptions } from '../options/types.js';
import { boot } from '../worker-id/boot.js';
import { Registration } from './current-generator.js';
import { appEnvironment } from './environment.js';
import { findProvider } from './find-provider.js';
import { bootFails, onShutdown } from './lifecycle.js';
import { RenewalGuard } from './renewal-guard.js';
import { SnowflakeService } from './service.js';
import { getSnowflakeToken } from './tokens.js';

/** Makes every generator of an app that has one, in place of a real boot. `/testing` provides it. */
export interface GeneratorFactory {
  create(options: SnowflakeOptions, name: string | undefined): Promise<SnowflakeService>;
}

export const GENERATOR_FACTORY = Symbol.for('nestjs-snowflake-id/generator-factory');
export const OPTIONS = Symbol('SnowflakeOptions');

/** The providers that start one generator, and tie it to its app. */
export function generatorProviders(name: string | undefined): Provider[] {
  const token = getSnowflakeToken(name);
  const attached = Symbol('AttachedGenerator');
  return [
    { provide: Registration, useFactory: () => new Registration(name) },
    {
      provide: token,
      inject: [OPTIONS, ModulesContainer, Registration],
      useFactory: async (
        options: SnowflakeOptions,
        modules: ModulesContainer,
        registration: Registration,
      ) => registration.start(await createService(options, name, modules)),
    },
    {
      // A step of its own, so that it also takes what a test's `overrideProvider` put under `token`.
      provide: attached,
      inject: [token, ModulesContainer, Registration, ApplicationConfig],
      useFactory: (
        generator: SnowflakeService,
        modules: ModulesContainer,
        registration: Registration,
        config: ApplicationConfig,
      ): void => {
        const issuer = issuerOf(registration.start(generator));
        if (issuer?.claim.pendingRenewal) config.addGlobalGuard(new RenewalGuard(issuer));
        onShutdown(modules, () => registration.end());
        void bootFails(modules, attached).then(async (failed) => {
          if (!failed) return;
          registration.forget();
          await registration.end();
        });
      },
    },
  ];
}

async function createService(
  options: SnowflakeOptions,
  name: string | undefined,
  modules: ModulesContainer,
): Promise<SnowflakeService> {
  // Not an optional injection, which `useMocker` would fill with a mock.
  const factory = await findProvider<GeneratorFactory>(modules, (it) => it === GENERATOR_FACTORY);
  if (factory) return factory.create(options, name);
  const logger = new Logger(name === undefined ? 'Snowflake' : `Snowflake ${name}`);
  const env = await appEnvironment(modules);
  return new SnowflakeService(...(await boot(options, env, logger, name !== undefined)));
}
