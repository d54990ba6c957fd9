import { Injectable } from '@nestjs/common';
import { metrics } from '@opentelemetry/api';
import { SnowflakeService } from 'nestjs-snowflake-id';

@Injectable()
export class SnowflakeMetrics {
  constructor(ids: SnowflakeService) {
    const meter = metrics.getMeter('snowflake');
    const issued = meter.createObservableCounter('snowflake.issued');
    const clockSteps = meter.createObservableCounter('snowflake.clock_steps');
    const waits = meter.createObservableCounter('snowflake.waits');
    const drift = meter.createObservableGauge('snowflake.drift', { unit: 'ms' });
    const healthy = meter.createObservableGauge('snowflake.healthy');
    const leaseAtRisk = meter.createObservableGauge('snowflake.lease_at_risk');

    meter.addBatchObservableCallback(
      (result) => {
        const status = ids.status();
        result.observe(issued, status.issued);
        result.observe(clockSteps, status.clockSteps);
        result.observe(waits, status.waits);
        result.observe(drift, status.driftMs);
        result.observe(healthy, Number(status.healthy));
        result.observe(leaseAtRisk, Number(status.lease !== null && status.lease !== 'held'));
      },
      [issued, clockSteps, waits, drift, healthy, leaseAtRisk],
    );
  }
}
