import { Controller, Get } from '@nestjs/common';
import { Test } from '@nestjs/testing';
import { afterAll, beforeAll, expect, it } from '@jest/globals';
import { SnowflakeModule, SnowflakeService } from 'nestjs-snowflake-id';
import { fault, isRising } from '../../../support/boot.js';
import { describeWith } from '../../../support/installed.js';
import { startPgBouncer, startPostgres } from '../../../support/servers.js';
import { leaseContract } from '../contract.js';
import { documentedDdl, ONE_SLOT, Rig, until } from '../rig.js';

leaseContract('pg', (pool, namespace) => ({
  async read(slot) {
    const sql = 'SELECT record FROM snowflake_leases WHERE namespace = $1 AND slot = $2';
    return (await pool.query(sql, [namespace, slot])).rows[0].record;
  },
  write: (...row) =>
    pool.query('INSERT INTO snowflake_leases VALUES ($1, $2, $3)', [namespace, ...row]),
}));

describeWith('postgresql')('PostgreSQL', () => {
  let server;
  beforeAll(async () => void (server = await startPostgres()));
  afterAll(() => server.stop());
  const test = (name, body) => it(name, () => Rig.run('pg', server, body));

  test('needs no right to create tables once the documented DDL has run', async (rig) => {
    const { client } = await rig.connect();
    await client.query('CREATE ROLE app LOGIN; REVOKE CREATE ON SCHEMA public FROM PUBLIC');
    const app = await rig.connect(server.url.replace('//postgres@', '//app@'));
    await expect(rig.start({}, {}, app)).rejects.toThrow(/permission denied/);
    await client.query(documentedDdl('PostgreSQL'));
    await client.query('GRANT SELECT, INSERT, UPDATE ON snowflake_leases TO app');
    expect((await rig.start({}, {}, app)).status().lease).toBe('held');
  });

  test('serves a request that is still running at shutdown, and then hands on', async (rig) => {
    let stage = 'idle';
    @Controller()
    class Slow {
      constructor(readonly ids: SnowflakeService) {}
      @Get()
      async get() {
        stage = 'running';
        await until(() => stage === 'closing');
        return this.ids.nextId();
      }
      beforeApplicationShutdown() {
        stage = 'closing';
      }
    }
    const workerId = (await rig.connect()).lease({ ttlMs: 600_000 });
    const options = { layout: ONE_SLOT, namespace: rig.namespace };
    const imports = [SnowflakeModule.forRoot({ ...options, workerId })];
    const module = await Test.createTestingModule({ imports, controllers: [Slow] }).compile();
    const app = module.createNestApplication();
    await app.listen(0, '127.0.0.1');

    const reply = fetch(await app.getUrl(), { headers: { connection: 'close' } });
    await until(() => stage === 'running');
    await app.close();
    expect(() => module.get(SnowflakeService).nextId()).toThrow(fault('CLOSED'));
    const next = await rig.start(options);
    expect(isRising([await (await reply).text(), next.nextId()])).toBe(true);
  });

  describeWith('pgbouncer')('behind PgBouncer', () => {
    test('works with transaction pooling', async (rig) => {
      const bouncer = await startPgBouncer(server);
      try {
        const connection = await rig.connect(bouncer.url);
        const start = () => rig.start({}, { ttlMs: 5000 }, connection);
        const holders = await Promise.all(Array.from({ length: 16 }, start));
        expect(new Set(holders.map((ids) => ids.workerId)).size).toBe(16);
      } finally {
        await bouncer.stop();
      }
    });
  });
});
