// The ways out of a dependency cycle that docs/lease-stores.md gives.
import { afterAll, beforeAll, expect, test } from '@jest/globals';
import { TypeOrmModule } from '@nestjs/typeorm';
import { DataSource, Entity } from 'typeorm';
import { SnowflakeModule, SnowflakeService } from '../../../../lib/index.js';
import {
  SnowflakePrimaryColumn,
  SnowflakeSubscriber,
  typeormLease,
} from '../../../../lib/integrations/typeorm.js';
import { compile } from '../../../support/boot.js';
import { describeWith } from '../../../support/installed.js';
import { startMariaDb, startPostgres } from '../../../support/servers.js';

@Entity('orders')
class Order {
  @SnowflakePrimaryColumn() id: string;
}

async function expectLeasedKeys(imports) {
  const app = await compile({ imports });
  const ids = app.get(SnowflakeService);
  const { id } = await app.get(DataSource).manager.save(new Order());
  expect(ids.status()).toMatchObject({ lease: 'held', workerId: ids.parse(id).workerId });
}

for (const [type, needs, start] of [
  ['postgres', 'postgresql', () => startPostgres('-F')],
  ['mariadb', 'mariadb-server', startMariaDb],
] as const) {
  describeWith(needs)(`TypeORM on ${type}`, () => {
    let server, options;
    beforeAll(async () => {
      server = await start();
      const { url } = server;
      options = {
        type,
        url,
        entities: [Order],
        subscribers: [SnowflakeSubscriber],
        synchronize: true,
      };
    });
    afterAll(() => server.stop());

    test('leases from the DataSource, and the columns find the generator', () =>
      expectLeasedKeys([
        TypeOrmModule.forRoot(options),
        SnowflakeModule.forRootAsync({
          inject: [DataSource],
          useFactory: (dataSource) => ({ workerId: typeormLease(dataSource) }),
        }),
      ]));

    test('leases from a URL, with the generator injected into TypeOrmModule', () =>
      expectLeasedKeys([
        TypeOrmModule.forRootAsync({ inject: [SnowflakeService], useFactory: () => options }),
        SnowflakeModule.forRoot({ leaseUrl: server.url }),
      ]));
  });
}
