import { strictEqual } from 'node:assert';
import { HealthCheckService, TerminusModule } from '@nestjs/terminus';
import { SnowflakeHealthIndicator } from 'nestjs-snowflake-id';
import type { Feature } from '../feature.js';

export const feature: Feature = {
  module: { imports: [TerminusModule] },
  async check(app) {
    const indicator = app.get(SnowflakeHealthIndicator);
    const { details } = await app.get(HealthCheckService).check([() => indicator.isHealthy()]);
    strictEqual(details.snowflake.status, 'up');
  },
};
