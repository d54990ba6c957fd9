import { layoutOf } from '../format/codec.js';
import { show, SnowflakeError } from '../format/error.js';
import type { SnowflakeShardOptions } from '../format/shard.js';
import { issuerOf } from '../generator/generator.js';
import { processState } from '../process-state.js';
import type { SnowflakeService } from './service.js';

/** Oldest first. */
const registrations = processState<Registration[]>('registrations', () => []);

function keepOnly(test: (registration: Registration) => boolean): void {
  registrations.splice(0, Infinity, ...registrations.filter(test));
}

/** One `forRoot()` of one app. It makes the generator reachable without injection, and ends it. */
export class Registration {
  generator: SnowflakeService | undefined;
  isEnded = false;

  constructor(readonly name: string | undefined) {
    // Code in a new app must never get its IDs from an app that has ended.
    keepOnly(({ isEnded }) => !isEnded);
  }

  start(generator: SnowflakeService): SnowflakeService {
    if (!this.generator) registrations.push(this);
    return (this.generator = generator);
  }

  /** Gives the worker ID back. A real generator stays reachable, for work that is still draining. */
  async end(): Promise<void> {
    this.isEnded = true;
    const issuer = this.generator && issuerOf(this.generator);
    if (issuer) await issuer.release();
    else this.forget();
  }

  forget(): void {
    keepOnly((registration) => registration !== this);
  }
}

/** The generator of this name in the newest app that is open, or else in one that is shutting down. */
export function runningGenerator(name?: string): SnowflakeService {
  const registration =
    registrations.findLast((it) => it.name === name && !it.isEnded) ??
    registrations.findLast((it) => it.name === name);
  if (registration?.generator) return registration.generator;
  const options = name === undefined ? '' : `{ name: ${show(name)} }`;
  throw new SnowflakeError(
    'NOT_RUNNING',
    `No running app has imported SnowflakeModule.forRoot(${options}). Ask for IDs after boot. ` +
      'Code that runs during boot must inject the generator, so that it starts first.',
  );
}

/**
 * A new ID from the running app's default generator, for entity defaults and other code outside
 * injection. Of several open apps, the newest serves. Throws `NOT_RUNNING` when there is none.
 * @example
 * class Order { id = nextSnowflakeId(); }
 */
export function nextSnowflakeId(options?: SnowflakeShardOptions): string;
/** As an ORM's default, it ignores the entity that it is called with. */
export function nextSnowflakeId(...ignored: object[]): string;
export function nextSnowflakeId(argument?: object): string {
  const generator = runningGenerator();
  return isMeantFor(generator, argument) ? generator.nextId(argument) : generator.nextId();
}

/** Whether to pass an argument on, so that a bare or misspelt key is refused and not ignored. */
function isMeantFor(
  generator: SnowflakeService,
  argument: unknown,
): argument is SnowflakeShardOptions {
  if (argument === undefined || argument === null) return false;
  if (typeof argument !== 'object') return true;
  const isEntity = (argument.constructor?.name ?? 'Object') !== 'Object';
  return !isEntity && ('shardKey' in argument || Boolean(layoutOf(generator)?.shardBits));
}
