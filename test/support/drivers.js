// Every client that a lease takes, connected as a user would, with the driver's defaults.
import { readFileSync } from 'node:fs';
import { createRequire } from 'node:module';
import { Redis } from 'ioredis';
import { MongoClient } from 'mongodb';
import mysql from 'mysql2';
import mysqlPromise from 'mysql2/promise';
import * as core from 'nestjs-snowflake-id/core';
import { mongoLease } from 'nestjs-snowflake-id/mongodb';
import { mysqlLease } from 'nestjs-snowflake-id/mysql';
import { postgresLease } from 'nestjs-snowflake-id/postgres';
import { redisLease } from 'nestjs-snowflake-id/redis';
import pg from 'pg';
import { createClient } from 'redis';
import { startMariaDb, startMongo, startPostgres, startRedis } from './servers.js';

const ignore = () => {};
const redis = { needs: 'redis-server', start: startRedis };
// The SQL servers skip fsync: tests crash a server's process, never the machine.
const mariadb = {
  needs: 'mariadb-server',
  start: () => startMariaDb('--innodb-flush-log-at-trx-commit=2'),
};

function connected(lease, client, close, wipe) {
  return { client, close, wipe, lease: (options) => lease(client, options) };
}

/** The example under "Write your own store", compiled from the page. */
function documentedStore() {
  // Loaded late, because every test process imports this file.
  const ts = createRequire(import.meta.url)('typescript');
  const page = readFileSync('docs/lease-stores.md', 'utf8');
  const [, source] = /## Write your own store.*?```ts\n(.*?)```/s.exec(page);
  const exports = {};
  const code = ts.transpile(source, { module: ts.ModuleKind.CommonJS, target: 'es2022' });
  new Function('exports', 'require', code)(exports, () => core);
  return { lease: exports.settingsLease, table: /CREATE TABLE .*/.exec(source)[0] };
}

export const DRIVERS = {
  ioredis: {
    ...redis,
    async connect(url) {
      const client = new Redis(url).on('error', ignore);
      return connected(
        redisLease,
        client,
        () => client.disconnect(),
        () => client.flushall(),
      );
    },
  },
  'node-redis': {
    ...redis,
    async connect(url) {
      const client = await createClient({ url }).on('error', ignore).connect();
      return connected(
        redisLease,
        client,
        () => client.destroy(),
        () => client.flushAll(),
      );
    },
  },
  pg: {
    needs: 'postgresql',
    start: () => startPostgres('-c', 'fsync=off'),
    async connect(connectionString) {
      const pool = new pg.Pool({ connectionString }).on('error', ignore);
      const wipe = () => pool.query('DROP TABLE IF EXISTS snowflake_leases');
      return connected(postgresLease, pool, () => void pool.end(), wipe);
    },
  },
  mysql2: {
    ...mariadb,
    async connect(url) {
      const pool = mysql.createPool(url);
      const wipe = () => pool.promise().query('DROP TABLE IF EXISTS snowflake_leases');
      return connected(mysqlLease, pool, () => pool.end(ignore), wipe);
    },
  },
  'mysql2/promise': {
    ...mariadb,
    async connect(url) {
      const pool = mysqlPromise.createPool(url);
      const wipe = () => pool.query('DROP TABLE IF EXISTS snowflake_leases');
      return connected(mysqlLease, pool, () => void pool.end().catch(ignore), wipe);
    },
  },
  mongodb: {
    needs: 'mongodb',
    start: startMongo,
    async connect(url) {
      // By default, the driver waits 30 s for a server.
      const client = new MongoClient(url, { serverSelectionTimeoutMS: 2000 });
      const db = client.db();
      const wipe = () => db.collection('snowflake_leases').drop().catch(ignore);
      return connected(mongoLease, db, () => void client.close().catch(ignore), wipe);
    },
  },
  'the documented store': {
    needs: 'postgresql',
    async start() {
      const server = await DRIVERS.pg.start();
      const { client, close } = await DRIVERS.pg.connect(server.url);
      await client.query(documentedStore().table).finally(close);
      return server;
    },
    async connect(url) {
      const { client, close } = await DRIVERS.pg.connect(url);
      const wipe = () => client.query('DELETE FROM settings');
      return connected(documentedStore().lease, client, close, wipe);
    },
  },
};
