import { expect, it } from '@jest/globals';
import mysql from 'mysql2';
import pg from 'pg';
import { DataSource } from 'typeorm';
import { mongoLease } from '../../../../lib/worker-id/lease/stores/mongodb.js';
import { mysqlLease } from '../../../../lib/worker-id/lease/stores/mysql.js';
import { postgresLease } from '../../../../lib/worker-id/lease/stores/postgres.js';
import { redisLease } from '../../../../lib/worker-id/lease/stores/redis.js';
import { typeormLease } from '../../../../lib/worker-id/lease/stores/typeorm.js';
import { fault } from '../../../support/boot.js';

// None of these connects before its first query.
const dataSource = new DataSource({ type: 'postgres' });
const pgPool = new pg.Pool();
const mysqlPool = mysql.createPool({});

it.each([redisLease, postgresLease, mysqlLease, mongoLease, typeormLease])(
  '%p refuses what is no client, and shows no URL',
  (lease) => {
    for (const client of [undefined, null, {}, 7]) {
      expect(() => lease(client)).toThrow(fault('INVALID_OPTION'));
    }
    expect(() => lease(Promise.resolve())).toThrow(/Await it first/);
    expect(() => lease('redis://:hunter2@db')).toThrow(/^(?!.*hunter2).*leaseUrl/);
  },
);

it.each([
  [postgresLease, /type DataSource.*typeormLease/, dataSource],
  [mysqlLease, /type DataSource.*typeormLease/, dataSource],
  [postgresLease, /Pass a Pool from pg/, mysqlPool],
  [postgresLease, /Pass a Pool from pg/, mysqlPool.promise()],
  [mysqlLease, /Pass a pool from mysql2/, pgPool],
  [typeormLease, /Pass a TypeORM DataSource/, dataSource.manager],
  [
    typeormLease,
    /'sqljs'.*postgres, mysql, mariadb/,
    new DataSource({ type: 'sqljs', driver: {} }),
  ],
])("%p refuses another library's client with %p", (lease, message, client) => {
  expect(() => lease(client)).toThrow(message);
});

it.each(['a"; DROP TABLE orders; --', 'a`b', "a'b", 'a?', 'a.b.c', 'a.', '雪'.repeat(22), 7])(
  'refuses the table %p',
  (table) => {
    expect(() => postgresLease(pgPool, { table })).toThrow(/Invalid lease\.table/);
  },
);
