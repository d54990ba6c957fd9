import { setTimeout as sleep } from 'node:timers/promises';
import { Controller, Get } from '@nestjs/common';
import { Test } from '@nestjs/testing';
import { afterAll, beforeAll, expect, it } from '@jest/globals';
import { SnowflakeModule, SnowflakeService } from 'nestjs-snowflake-id';
import { postgresLease } from 'nestjs-snowflake-id/postgres';
import { isRising } from '../../../support/boot.js';
import { describeWith } from '../../../support/installed.js';
import { startPgBouncer, startPostgres } from '../../../support/servers.js';
import { leaseContract } from '../contract.js';
import { documentedDdl, ONE_SLOT, Rig, until } from '../rig.js';
import { expectSafeAfter } from './loss.js';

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
    const workerId = (await rig.connect()).lease({ ttlMs: 600_000, durable: true });
    const options = { layout: ONE_SLOT, namespace: rig.namespace };
    const imports = [SnowflakeModule.forRoot({ ...options, workerId })];
    const module = await Test.createTestingModule({ imports, controllers: [Slow] }).compile();
    const app = module.createNestApplication();
    await app.listen(0, '127.0.0.1');

    const reply = fetch(await app.getUrl(), { headers: { connection: 'close' } });
    await until(() => stage === 'running');
    await app.close();
    const fromTail = module.get(SnowflakeService).nextId();
    const next = await rig.start(options, { durable: true });
    expect(isRising([await (await reply).text(), fromTail, next.nextId()])).toBe(true);
  });

  test('says where the lease is kept, under any search_path and table', async (rig) => {
    await (await rig.connect()).client.query('CREATE SCHEMA billing');
    const billing = await rig.connect(`${server.url}?options=-csearch_path%3Dbilling`);
    const placeOf = async (lease, connection?) =>
      (await rig.start({}, lease, connection)).lines.at(-1);
    expect(await placeOf({})).toContain('table postgres.public.snowflake_leases');
    expect(await placeOf({}, billing)).toContain('table postgres.billing.snowflake_leases');
    expect(await placeOf({ table: 'new.Order' })).toContain('table postgres.new.Order');
  });

  test('takes a single client, and says what a query function must return', async (rig) => {
    const { client: pool } = await rig.connect();
    const start = (client) =>
      rig.start({}, {}, { lease: (options) => postgresLease(client, options) });
    const client = await pool.connect();
    await (await start(client)).close().finally(() => client.release());
    await expect(start((sql, values) => pool.query(sql, values))).rejects.toThrow(/result\.rows/);
  });

  test('is safe for a user who may not ask when the server started', async (rig) => {
    const { client } = await rig.connect();
    await client.query('CREATE ROLE limited LOGIN');
    await client.query('CREATE DATABASE limited OWNER limited');
    const url = server.url.replace(/postgres$/, 'limited');
    const admin = await rig.connect(url);
    await admin.client.query('REVOKE EXECUTE ON FUNCTION pg_postmaster_start_time FROM PUBLIC');
    const limited = { ...server, url: url.replace('//postgres@', '//limited@') };
    await Rig.run('pg', limited, (own) =>
      expectSafeAfter(own, () =>
        admin.client.query("DELETE FROM snowflake_leases WHERE slot = '0'"),
      ),
    );
  });

  test('notices a table that was made anew from an old copy', async (rig) => {
    const { client } = await rig.connect();
    await expectSafeAfter(rig, () =>
      client.query(`ALTER TABLE snowflake_leases RENAME TO old;
        CREATE TABLE snowflake_leases (LIKE old INCLUDING ALL);
        INSERT INTO snowflake_leases SELECT * FROM old WHERE slot = 'namespace'; DROP TABLE old`),
    );
  });

  it('notices a crash recovery that lost commits under synchronous_commit=off', async () => {
    const own = await startPostgres('-F', '--synchronous_commit=off', '--wal_writer_delay=10s');
    const body = async (rig) => {
      const ask = async (sql) => (await (await rig.connect()).client.query(sql)).rows[0];
      const started = () => ask('SELECT pg_postmaster_start_time()::text');
      const slot = () => ask("SELECT record FROM snowflake_leases WHERE slot = '0'");
      let walWriter;
      await expectSafeAfter(
        rig,
        async () => {
          const before = [await started(), await slot()];
          process.kill(walWriter, 'SIGKILL');
          await sleep(200);
          await until(() => started().catch(() => false));
          expect(await started()).toEqual(before[0]);
          expect(await slot()).not.toEqual(before[1]);
        },
        async () => {
          await ask('CHECKPOINT');
          // This test's own server. Paused, its WAL writer saves none of the commits that follow.
          ({ pid: walWriter } = await ask(
            "SELECT pid FROM pg_stat_activity WHERE backend_type = 'walwriter'",
          ));
          process.kill(walWriter, 'SIGSTOP');
        },
      );
    };
    await Rig.run('pg', own, body).finally(() => own.stop());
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
