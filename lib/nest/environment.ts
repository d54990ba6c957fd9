import type { ModulesContainer } from '@nestjs/core';
import { setting } from '../options/setting.js';
import { type Environment, processEnvironment } from '../options/settings.js';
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
 * Known by a method that every version has. Its name is no guide: bundlers change it, and many apps
 * have a `ConfigService` of their own, whose `get` may throw on a name it does not know.
 */
function isConfigService(token: unknown): boolean {
  if (typeof token !== 'function') return false;
  return Object.hasOwn((token.prototype ?? {}) as object, 'getFromInternalConfig');
}
