import { describe, expect, test } from '@jest/globals';
import driver from 'sql.js';
import { DataSource, Entity } from 'typeorm';
import {
  SnowflakePrimaryColumn,
  SnowflakeSubscriber,
} from '../../../../lib/integrations/typeorm.js';
import { service } from '../../../support/boot.js';
import { typeormSuite } from '../../../support/typeorm-suite.js';

describe('with varchar columns', () => {
  typeormSuite(() => ({ type: 'sqljs', driver }), { type: 'varchar' });
});

describe('with a bigint column', () => {
  @Entity()
  class Order {
    @SnowflakePrimaryColumn() id: string;
  }

  async function saveAndRead(layout) {
    await service({ workerId: 1, layout });
    const options = { entities: [Order], subscribers: [SnowflakeSubscriber], synchronize: true };
    const source = await new DataSource({ type: 'sqljs', driver, ...options }).initialize();
    const saved = await source.manager.save(Order, {});
    return [saved, await source.manager.find(Order).finally(() => source.destroy())];
  }

  test('a rounded read is an error that names the fix', () =>
    expect(saveAndRead('classic')).rejects.toThrow(/rounded Order\.id.*varchar/));

  test('53-bit IDs come back as the same strings', async () => {
    const [saved, found] = await saveAndRead('safe53');
    expect(found).toEqual([{ id: saved.id }]);
  });
});
