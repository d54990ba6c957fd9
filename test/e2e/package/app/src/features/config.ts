import { strictEqual } from 'node:assert';
import { ConfigModule } from '@nestjs/config';
import { SnowflakeService } from 'nestjs-snowflake-id';
import type { Feature } from '../feature.js';

export const feature: Feature = {
  module: { imports: [ConfigModule.forRoot({ load: [() => ({ SNOWFLAKE_WORKER_ID: 321 })] })] },
  check: (app) => strictEqual(app.get(SnowflakeService).workerId, 321),
};
