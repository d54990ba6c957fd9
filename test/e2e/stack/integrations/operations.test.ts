// Runs the code of docs/operations.md.
import { copyFileSync } from 'node:fs';
import { beforeAll, expect, test } from '@jest/globals';
import { metrics } from '@opentelemetry/api';
import { MeterProvider, MetricReader } from '@opentelemetry/sdk-metrics';
import { SnowflakeModule, SnowflakeService } from '../../../../dist/esm/index.js';
import { blocksOf } from '../../../guides/pages.js';
import { compile, T } from '../../../support/boot.js';
import { build, here, link, node } from './recipes.js';

beforeAll(() => {
  const blockWith = (text) => blocksOf('docs/operations.md').find((code) => code.includes(text));
  build('operations', {
    'terminus.ts': blockWith('class HealthModule'),
    'metrics.ts': blockWith('class SnowflakeMetrics'),
  });
}, 180_000);

test.each([
  [10, 'terminus-10'],
  [11, 'terminus-11'],
  [12, '@nestjs/terminus'],
])('Terminus %i answers 503 for as long as IDs cannot be issued', (major, name) => {
  const app = here(`generated/operations/${major}`);
  link(`node_modules/${name}`, `${app}/node_modules/@nestjs/terminus`);
  copyFileSync(`${app}/../dist/terminus.js`, `${app}/terminus.js`);
  // In a real app, the library and Terminus are in one node_modules.
  const env = { NODE_PATH: `${app}/node_modules` };
  const replies = JSON.parse(node(['probe-health.js', `${app}/terminus.js`], env));

  const up = [200, { status: 'ok', info: { snowflake: { status: 'up', workerId: 0 } } }];
  const snowflake = { status: 'down', error: { code: 'CLOCK_BACKWARDS' }, driftMs: 60_000 };
  expect(replies).toMatchObject([up, [503, { status: 'error', error: { snowflake } }], up]);
});

test('OpenTelemetry collects the status', async () => {
  const reader = new (class extends MetricReader {
    async onForceFlush() {}
    async onShutdown() {}
  })();
  metrics.setGlobalMeterProvider(new MeterProvider({ readers: [reader] }));
  const { SnowflakeMetrics } = await import('./generated/operations/dist/metrics.js');
  let now = T;
  const module = await compile({
    imports: [SnowflakeModule.forRoot({ workerId: 1, clock: () => now })],
    providers: [SnowflakeMetrics],
  });
  module.get(SnowflakeService).nextIds(2);
  now -= 25;
  module.get(SnowflakeService).nextId();

  const [scope] = (await reader.collect()).resourceMetrics.scopeMetrics;
  const values = scope.metrics.map((metric) => [
    metric.descriptor.name,
    metric.dataPoints[0].value,
  ]);
  expect(Object.fromEntries(values)).toEqual({
    'snowflake.issued': 3,
    'snowflake.clock_steps': 1,
    'snowflake.waits': 0,
    'snowflake.drift': 25,
    'snowflake.healthy': 1,
    'snowflake.lease_at_risk': 0,
  });
});
