import { afterAll, beforeAll, describe, expect, jest, test } from '@jest/globals';
import typeorm from 'typeorm-0.3';
import { describeWith } from '../../../support/installed.js';
import { startMariaDb, startPostgres } from '../../../support/servers.js';

jest.unstable_mockModule('typeorm', () => typeorm);
const { typeormSuite } = await import('../../../support/typeorm-suite.js');
const { shardKeySuite } = await import('../../../support/typeorm-shard-suite.js');

test('the library is given TypeORM 0.3', async () => {
  const { SnowflakeSubscriber } = await import('../../../../lib/integrations/typeorm.js');
  expect(SnowflakeSubscriber).toBe(typeorm.getMetadataArgsStorage().entitySubscribers[0].target);
  expect((await import('typeorm')).DataSource).toBe(typeorm.DataSource);
});

for (const [type, program, start] of [
  ['postgres', 'postgresql', startPostgres],
  ['mariadb', 'mariadb-server', startMariaDb],
] as const) {
  describeWith(program)(program, () => {
    let server;
    beforeAll(async () => void (server = await start()));
    afterAll(() => server.stop());
    describe('TypeORM 0.3', () => void typeormSuite(() => ({ type, url: server.url })));
    describe('shard keys', () => shardKeySuite(() => ({ type, url: server.url })));
  });
}
