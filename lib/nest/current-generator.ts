import type { InjectionToken, OnApplicationShutdown, Provider } from '@nestjs/common';
import { show, SnowflakeError } from '../format/error.js';
import type { SnowflakeService } from './service.js';

// Oldest first. On the global object, so that the ESM and CommonJS copies share it.
const listings = ((globalThis as Record<symbol, Listing[] | undefined>)[
  Symbol.for('nestjs-snowflake-id/running/v1')
] ??= []);

/** Makes one registration's generator reachable without injection, until its app shuts down. */
export class Listing implements OnApplicationShutdown {
  generator: SnowflakeService | undefined;

  constructor(readonly name: string | undefined) {}

  list(generator: SnowflakeService): SnowflakeService {
    if (!this.generator) listings.push(this);
    return (this.generator = generator);
  }

  onApplicationShutdown(): void {
    if (listings.includes(this)) listings.splice(listings.indexOf(this), 1);
  }
}

/** A registration's listing. It also takes what a test's `overrideProvider` put under `token`. */
export function listingProviders(name: string | undefined, token: InjectionToken): Provider[] {
  return [
    { provide: Listing, useFactory: () => new Listing(name) },
    {
      provide: Symbol('Listed'),
      inject: [Listing, token],
      useFactory: (listing: Listing, generator: SnowflakeService) => void listing.list(generator),
    },
  ];
}

/** The generator of this name in the newest app that has one and is still open. */
export function runningGenerator(name?: string): SnowflakeService {
  const generator = listings.findLast((listing) => listing.name === name)?.generator;
  if (generator) return generator;
  const options = name === undefined ? '' : `{ name: ${show(name)} }`;
  throw new SnowflakeError(
    'NOT_RUNNING',
    `No running app has imported SnowflakeModule.forRoot(${options}): it has not booted yet, or ` +
      'has shut down. Ask for IDs after boot. Code that runs during boot must inject the ' +
      'generator, so that it starts first.',
  );
}

/**
 * A new ID from the running app's default generator, for entity defaults and other code outside
 * injection. Of several open apps, the newest serves. Throws `NOT_RUNNING` when there is none.
 * @example
 * class Order { id = nextSnowflakeId(); }
 */
export function nextSnowflakeId(): string {
  return runningGenerator().nextId();
}
