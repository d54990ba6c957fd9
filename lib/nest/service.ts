import { SnowflakeError } from '../format/error.js';
import type { Claim } from '../generator/claim.js';
import { type GeneratorSettings, SnowflakeGenerator } from '../generator/generator.js';

/**
 * Issues and reads Snowflake IDs. It is ready as soon as it is injected.
 * @example
 * constructor(private readonly ids: SnowflakeService) {}
 * create() { return { id: this.ids.nextId() }; }
 */
export class SnowflakeService extends SnowflakeGenerator {
  /** @internal */
  constructor(settings?: GeneratorSettings, claim?: Claim) {
    if (!settings || !claim) {
      throw new SnowflakeError(
        'INVALID_OPTION',
        'SnowflakeService cannot be listed in providers or made with new. Import ' +
          'SnowflakeModule.forRoot() once, and inject the service. In a unit test, import ' +
          'SnowflakeTestingModule.forRoot().',
      );
    }
    super(settings, claim);
  }
}
