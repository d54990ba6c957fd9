// What a lease URL does on every kind of store.
import { randomUUID } from 'node:crypto';
import { once } from 'node:events';
import { connect, createServer } from 'node:net';
import { inspect } from 'node:util';
import { afterAll, beforeAll, expect, it } from '@jest/globals';
import { LeaseUrl } from '../../../../lib/worker-id/lease/url/lease-url.js';
import { openForReading } from '../../../../lib/worker-id/lease/url/open.js';
import { fault } from '../../../support/boot.js';
import { DRIVERS } from '../../../support/drivers.js';
import { describeWith } from '../../../support/installed.js';
import { startProxy } from '../../../support/proxy.js';
import { ONE_SLOT, Rig, until } from '../rig.js';
import { runApp, start } from './rig.js';

const PASSWORD = 'p@ss/w#rd%41';

const STORES = [
  {
    driver: 'ioredis',
    packages: ['ioredis', 'redis'],
    place: 'key snowflake-id:leases:.* in database 0',
    addUser: (client) => client.call('ACL', 'SETUSER', 'app', 'on', `>${PASSWORD}`, '~*', '+@all'),
    isEmpty: async (client) => (await client.dbsize()) === 0,
  },
  {
    driver: 'pg',
    packages: ['pg'],
    place: 'table postgres.public.snowflake_leases',
    async addUser(pool, server) {
      await pool.query(`CREATE ROLE app SUPERUSER LOGIN PASSWORD '${PASSWORD}'`);
      const rules = "host all app all scram-sha-256'), ('host all all all trust";
      await pool.query(`COPY (VALUES ('${rules}')) TO '${server.folder}/data/pg_hba.conf'`);
      await pool.query('SELECT pg_reload_conf()');
    },
    isEmpty: async (pool) =>
      !(await pool.query("SELECT to_regclass('snowflake_leases') AS t")).rows[0].t,
  },
  {
    driver: 'mysql2/promise',
    packages: ['mysql2'],
    place: 'table test.snowflake_leases',
    addUser: (pool) =>
      pool.query(`GRANT ALL ON test.* TO app@localhost IDENTIFIED BY '${PASSWORD}'`),
    isEmpty: async (pool) => (await pool.query('SHOW TABLES'))[0].length === 0,
  },
  {
    driver: 'mongodb',
    packages: ['mongodb'],
    place: 'collection test.snowflake_leases',
    addUser: (db) => db.command({ createUser: 'app', pwd: PASSWORD, roles: ['readWrite'] }),
    isEmpty: async (db) => (await db.collections()).length === 0,
  },
];

it('loads no driver without a URL', async () => {
  expect(await runApp('')).toEqual({ lease: null, drivers: [] });
});

for (const { driver, packages, place, addUser, isEmpty } of STORES) {
  describeWith(DRIVERS[driver].needs)(`a URL for ${packages[0]}`, () => {
    let server;
    beforeAll(async () => void (server = await DRIVERS[driver].start()));
    afterAll(() => server.stop());
    const test = (name, body) => it(name, () => Rig.run(driver, server, body));
    const login = (url, password) =>
      url.replace(/\/\/(\w+@)?/, `//app:${encodeURIComponent(password)}@`);

    test('is read by tools without creating anything', async (rig) => {
      const { client, wipe } = await rig.connect();
      await wipe();
      const { store, close } = openForReading(new LeaseUrl({ name: 'url', value: server.url }));
      try {
        expect((await store.read(rig.namespace)).records.size).toBe(0);
        expect(await isEmpty(client)).toBe(true);
        await start(server.url, { namespace: rig.namespace, layout: ONE_SLOT });
        expect([...(await store.read(rig.namespace)).records.keys()].sort()).toEqual([
          '0',
          'namespace',
        ]);
      } finally {
        await close();
      }
    });

    test('shares its leases with those built in code, and says where they are', async (rig) => {
      const options = { namespace: rig.namespace, layout: { ...ONE_SLOT, workerBits: 1 } };
      const inCode = await rig.start(options, { ttlMs: 10_000 });
      const ids = await start(server.url, options);
      expect(ids.workerId).toBe(1 - inCode.workerId);
      expect(ids.lines.at(-1)).toMatch(new RegExp(`${place} on 127.0.0.1:${server.port}`));
    });

    it.each(packages)('loads only %s, and keeps no process alive', async (name) => {
      const HIDE = packages.filter((other) => other !== name).join();
      expect(await runApp(server.url, { HIDE })).toEqual({ lease: 'held', drivers: [name] });
    });

    it('names the package that is missing', async () => {
      await expect(runApp(server.url, { HIDE: packages.join() })).rejects.toThrow(
        `needs the package ${packages.join(' or ')}`,
      );
    });

    test('keeps no process alive while the store is silent', async (rig) => {
      const proxy = await rig.proxy();
      const app = runApp(proxy.url, { LINGER_MS: '2500' });
      await once(app.child.stdout, 'data');
      proxy.set('stalled');
      expect((await app).lease).toBe('held');
    });

    test('logs in with an encoded password, and never shows one', async (rig) => {
      await addUser((await rig.connect()).client, server);
      const ids = await start(login(server.url, PASSWORD));
      const error = await start(login(server.url, `${PASSWORD}!`)).catch((thrown) => thrown);
      expect(error).toEqual(fault('LEASE_UNREACHABLE'));
      expect(error.message).toMatch(/Check the user and the password/);
      const shown = inspect([ids, ids.status(), error], { depth: 20, showHidden: true });
      expect(shown).not.toMatch(/p(@|%40)ss/);
    });

    it('waits for a store that is starting, and connects again after an outage', async () => {
      const proxy = await startProxy(server);
      proxy.set('cut');
      setTimeout(() => proxy.set('open'), 700);
      const ids = await start(proxy.url);
      proxy.set('cut');
      await until(() => ids.status().lease !== 'held');
      proxy.set('open');
      await until(() => ids.status().lease === 'held');
      await ids.close();
      proxy.stop();
    });

    it('gives the lease back over a connection that was reset, then closes it', async () => {
      const sockets = new Set();
      const relay = createServer((socket) => {
        const upstream = connect(server.port, '127.0.0.1').on('error', () => {});
        sockets.add(
          socket
            .on('error', () => {})
            .on('close', () => sockets.delete(socket) && upstream.destroy()),
        );
        socket.pipe(upstream).pipe(socket);
      });
      await once(relay.listen(0, '127.0.0.1'), 'listening');
      const options = { namespace: randomUUID(), layout: ONE_SLOT };
      const ids = await start(server.url.replace(server.port, relay.address().port), options);
      if (driver !== 'mongodb') expect(sockets.size).toBe(1);
      sockets.forEach((socket) => socket.destroy());
      await ids.close();
      expect(ids.status().lease).toBe('released');
      await until(() => sockets.size === 0);
      relay.close();
    });
  });
}
