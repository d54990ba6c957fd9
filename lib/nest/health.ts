import { Inject, Injectable } from '@nestjs/common';
import type { SnowflakeStatus } from '../generator/status.js';
import { SnowflakeService } from './service.js';
import { terminusNeedsError } from './terminus.cjs';
import { generatorSymbol } from './tokens.js';

/** What {@link SnowflakeHealthIndicator} reports under its key. */
export type SnowflakeHealth = { status: 'up' | 'down' } & Pick<
  SnowflakeStatus,
  'error' | 'workerId' | 'driftMs' | 'lease'
>;

/**
 * A health indicator for @nestjs/terminus. The injected one watches the default generator; for a
 * named one, use `new SnowflakeHealthIndicator(generator)`.
 * @example
 * this.health.check([() => this.snowflake.isHealthy()]);
 */
@Injectable()
export class SnowflakeHealthIndicator {
  constructor(@Inject(generatorSymbol(undefined)) private readonly ids: SnowflakeService) {}

  /**
   * Down when a call for an ID would throw, and after shutdown. It uses up no ID and asks no server.
   * @param key Its name in the report, `'snowflake'` by default.
   */
  isHealthy<const Key extends string = 'snowflake'>(
    key = 'snowflake' as Key,
  ): Record<Key, SnowflakeHealth> {
    const { healthy, error, workerId, driftMs, lease } = this.ids.status();
    const health = { status: healthy ? 'up' : 'down', error, workerId, driftMs, lease };
    const report = { [key]: health } as Record<Key, SnowflakeHealth>;
    if (error && terminusNeedsError()) {
      throw Object.assign(new Error(error.message), { isHealthCheckError: true, causes: report });
    }
    return report;
  }
}
