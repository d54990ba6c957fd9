import { SnowflakeError } from '../../../format/error.js';
import type { LeaseStore } from '../store.js';
import type { LeaseUrl } from './lease-url.js';
import { type Drivers, loadDriver } from './peers.cjs';

/** One connection. It keeps no process alive, and is replaced instead of reconnected. */
export interface Connection {
  /** Resolves once the connection is ready. */
  readonly store: Promise<LeaseStore>;
  /** Works at any time, also while it is still connecting. */
  close(): unknown;
}

/** Loads the driver and checks the URL's parameters, then gives a way to connect. */
export type Driver = (url: LeaseUrl, readOnly: boolean) => () => Connection;

/** For `error` events. Each failure also rejects the call that it ends. */
export const ignore = (): void => undefined;

/** @internal */
export function requireDriver<Name extends keyof Drivers>(
  url: LeaseUrl,
  name: Name,
  packages: string = name,
): Drivers[Name] {
  const driver = loadDriver(name);
  if (!(driver instanceof Error)) return driver;
  throw new SnowflakeError(
    'INVALID_OPTION',
    `A ${url.kind} lease URL needs the package ${packages}, which could not be loaded ` +
      `(${driver.message}). Run: npm install ${name}`,
  );
}
