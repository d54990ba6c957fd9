import type { ModuleRef } from '@nestjs/core';
import { SnowflakeError } from '../format/error.js';
import { refuse } from '../options/setting.js';
import { runningGenerator } from './current-generator.js';
import type { SnowflakeService } from './service.js';
import { generatorSymbol } from './tokens.js';

/** A test may have put any part of the service in its place. */
export type Generator = Partial<SnowflakeService>;

/** The `generator` option. A name is a token, so it is taken as it was registered, untrimmed. */
export function readGeneratorName({ generator }: { generator?: unknown }): string | undefined {
  if (generator === undefined || typeof generator === 'string') return generator;
  return refuse({ name: 'generator', value: generator }, 'Use the name given to forRoot().');
}

/** The generators of one app, for enhancers that learn which they need only from a handler. */
export class Generators {
  private readonly found = new Map<string | undefined, Generator>();
  private readonly missing = new Set<string | undefined>();

  /** `injected` is the default generator as the enhancer's own module sees it. */
  constructor(
    injected?: Generator,
    private readonly app?: ModuleRef,
  ) {
    if (injected) this.found.set(undefined, injected);
  }

  /** An enhancer made with `new` belongs to no app, so it asks the running one. */
  get(name: string | undefined): Generator {
    return (
      this.found.get(name) ?? (this.app ? this.lookUp(this.app, name) : runningGenerator(name))
    );
  }

  /** For work that an app can also do without a generator. */
  find(name: string | undefined): Generator | undefined {
    if (this.missing.has(name)) return undefined;
    try {
      return this.get(name);
    } catch {
      this.missing.add(name);
      return undefined;
    }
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
