import type { ModuleRef } from '@nestjs/core';
import { SnowflakeError } from '../format/error.js';
import { runningGenerator } from './current-generator.js';
import type { SnowflakeService } from './service.js';
import { generatorSymbol } from './tokens.js';

/** A test may have put any part of the service in its place. */
export type Generator = Partial<SnowflakeService>;

/** The generators of one app, for enhancers that learn which they need only from a handler. */
export class Generators {
  private readonly found = new Map<string | undefined, Generator>();

  /** `injected` is the default generator as the enhancer's own module sees it. */
  constructor(
    injected: Generator | undefined,
    private readonly app: ModuleRef | undefined,
  ) {
    if (injected) this.found.set(undefined, injected);
  }

  /** An enhancer made with `new` belongs to no app, so it asks the running one. */
  get(name: string | undefined): Generator {
    return (
      this.found.get(name) ?? (this.app ? this.lookUp(this.app, name) : runningGenerator(name))
    );
  }

  private lookUp(app: ModuleRef, name: string | undefined): Generator {
    try {
      const generator = app.get<Generator>(generatorSymbol(name), { strict: false });
      this.found.set(name, generator);
      return generator;
    } catch (cause) {
      const what = name === undefined ? 'default generator' : `generator named '${name}'`;
      const options = name === undefined ? '' : `{ name: '${name}' }`;
      const message = `Found no ${what}. Import SnowflakeModule.forRoot(${options}).`;
      throw new SnowflakeError('INVALID_OPTION', message, { cause });
    }
  }
}
