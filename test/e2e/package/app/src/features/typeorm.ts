import { strictEqual } from 'node:assert';
import { SnowflakeService } from 'nestjs-snowflake-id';
import { SnowflakePrimaryColumn, SnowflakeSubscriber } from 'nestjs-snowflake-id/typeorm';
import { DataSource, Entity } from 'typeorm';
import type { Feature } from '../feature.js';

@Entity()
class Invoice {
  @SnowflakePrimaryColumn({ type: 'varchar' }) id!: string;
}

export const feature: Feature = {
  async check(app) {
    const options = { entities: [Invoice], subscribers: [SnowflakeSubscriber], synchronize: true };
    const source = await new DataSource({ type: 'sqljs', ...options }).initialize();
    await source.manager.insert(Invoice, {});
    const [{ id }] = await source.manager.find(Invoice);
    const ids = app.get(SnowflakeService);
    strictEqual(ids.parse(id).workerId, ids.workerId);
    await source.destroy();
  },
};
