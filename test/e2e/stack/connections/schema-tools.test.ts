// What each ORM's schema tool does to the lease table, with and without the documented setting.
import { mkdirSync, writeFileSync } from 'node:fs';
import { setTimeout as sleep } from 'node:timers/promises';
import { afterAll, beforeAll, expect, test } from '@jest/globals';
import { EntitySchema, MikroORM } from '@mikro-orm/postgresql';
import { Sequelize } from 'sequelize';
import { DataSource } from 'typeorm';
import { isRising } from '../../../support/boot.js';
import { describeWith } from '../../../support/installed.js';
import { startPostgres } from '../../../support/servers.js';
import { ONE_SLOT, Rig } from '../../../worker-id/lease/rig.js';
import { here, node, PAGE } from './setup.js';

const settingFor = (tool) => new RegExp(`^\\| ${tool} +\\| Set \`(.*?)\``, 'm').exec(PAGE)[1];

describeWith('postgresql')('schema tools', () => {
  let server;
  beforeAll(async () => void (server = await startPostgres('-F')));
  afterAll(() => server.stop());

  async function mikroOrm(setting = '') {
    const order = new EntitySchema({
      name: 'Order',
      properties: { id: { type: 'bigint', primary: true } },
    });
    const documented = new Function(`return { ${setting} }`)();
    const orm = await MikroORM.init({ clientUrl: server.url, entities: [order], ...documented });
    await orm.schema.updateSchema().finally(() => orm.close());
  }

  function drizzleKit(setting = '') {
    mkdirSync(here('generated'), { recursive: true });
    writeFileSync(here('generated/schema.js'), 'export {};');
    writeFileSync(
      here('generated/drizzle.config.js'),
      `export default { dialect: 'postgresql', schema: 'generated/schema.js',
        dbCredentials: { url: '${server.url}' }, ${setting} };`,
    );
    node([
      'node_modules/drizzle-kit/bin.cjs',
      'push',
      '--force',
      '--config=generated/drizzle.config.js',
    ]);
  }

  async function typeOrm() {
    const source = new DataSource({ type: 'postgres', url: server.url, synchronize: true });
    await (await source.initialize()).destroy();
  }

  async function sequelize() {
    const orm = new Sequelize(server.url, { logging: false });
    orm.define('Invoice', {});
    await orm.sync({ force: true }).finally(() => orm.close());
  }

  test.each([
    ['MikroORM drops', false, () => mikroOrm()],
    ['MikroORM, as documented, keeps', true, () => mikroOrm(settingFor('MikroORM'))],
    ['Drizzle Kit drops', false, () => drizzleKit()],
    ['Drizzle Kit, as documented, keeps', true, () => drizzleKit(settingFor('Drizzle Kit'))],
    ['TypeORM keeps', true, typeOrm],
    ['Sequelize keeps', true, sequelize],
  ])('%s the table', (_, isKept, synchronize) =>
    Rig.run('pg', server, async (rig) => {
      await (await rig.start()).close();
      await synchronize();
      const { client } = await rig.connect();
      const { rows } = await client.query("SELECT to_regclass('snowflake_leases') AS name");
      expect(rows[0].name !== null).toBe(isKept);
    }),
  );

  test('a replica that starts after MikroORM dropped the table repeats no ID', () =>
    Rig.run('pg', server, async (rig) => {
      const [options, lease] = [{ layout: ONE_SLOT }, { ttlMs: 3000 }];
      const { proxy, ids } = await rig.startBehindProxy(options, lease);
      // The old replica has not yet noticed.
      proxy.set('cut');
      await rig.issueDuring([ids], mikroOrm());
      const next = await rig.issueDuring([ids], rig.start(options, lease));
      await rig.issueDuring([ids, next], sleep(300));
      expect(isRising([...rig.take(ids), ...rig.take(next)])).toBe(true);
    }));
});
