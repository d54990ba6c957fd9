import type { OnApplicationShutdown } from '@nestjs/common';
import { issuerOf, SnowflakeGenerator } from '../generator/generator.js';

/**
 * Issues and reads Snowflake IDs. It is ready as soon as it is injected.
 * @example
 * constructor(private readonly ids: SnowflakeService) {}
 * create() { return { id: this.ids.nextId() }; }
 */
export class SnowflakeService extends SnowflakeGenerator implements OnApplicationShutdown {
  /** Gives up the worker ID in Nest's last hook, since requests are still served after the earlier ones. */
  onApplicationShutdown(): Promise<void> {
    return issuerOf(this)!.release();
  }
}
