import type { Type } from '@nestjs/common';
import type { ModulesContainer } from '@nestjs/core';
import { setting } from '../options/setting.js';
import { type Environment, processEnvironment } from '../options/environment.js';
import { findProvider } from './find-provider.js';

interface Config {
  get(name: string): unknown;
}

/** Reads variables from the app's `ConfigService`, global or not, and then from `process.env`. */
export async function appEnvironment(modules: ModulesContainer): Promise<Environment> {
  // Found in the app, so that @nestjs/config is never imported and stays optional in bundles too.
  const config = await findProvider<Config>(modules, isConfigService);
  return (name) => setting(name, config?.get(name)) ?? processEnvironment(name);
}

/**
 * Known by public members: its own `changes$`, or in older versions its module's. Its name is no
 * guide: bundlers change it, and many apps have a `ConfigService` of their own.
 */
function isConfigService(token: unknown, moduleClass: Type): boolean {
  const has = (member: string): boolean =>
    typeof token === 'function' && Object.hasOwn((token.prototype ?? {}) as object, member);
  return has('getOrThrow') && (has('changes$') || 'envVariablesLoaded' in moduleClass);
}
