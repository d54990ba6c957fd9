// Each library's client, made as its own manual says, for the lines in docs/lease-stores.md.
import { MikroORM } from '@mikro-orm/postgresql';
import { PrismaMariaDb } from '@prisma/adapter-mariadb';
import { PrismaPg } from '@prisma/adapter-pg';
import { Queue } from 'bullmq';
import { Queue as Queue5 } from 'bullmq-5';
import { drizzle } from 'drizzle-orm/node-postgres';
import { Redis } from 'ioredis';
import knex from 'knex';
import { CamelCasePlugin, Kysely, PostgresDialect } from 'kysely';
import { MongoClient } from 'mongodb';
import mongoose from 'mongoose';
import mysql from 'mysql2/promise';
import pg from 'pg';
import postgres from 'postgres';
import { Sequelize } from 'sequelize';
import { PrismaClient as MysqlPrisma } from './generated/mysql/client.js';
import { PrismaClient } from './generated/postgresql/client.js';

function library<Client>(
  open: (url: string) => Client | Promise<Client>,
  close: (client: Client) => unknown,
) {
  return { open, close };
}

const pool = (connectionString: string) => new pg.Pool({ connectionString });
const sequelize = library(
  (url) => new Sequelize(url, { logging: false }),
  (it) => it.close(),
);
const queueOptions = (url: string) => ({
  connection: { host: '127.0.0.1', port: Number(new URL(url).port) },
});

export const CLIENTS = {
  pg: library(pool, (it) => it.end()),
  mysql2: library(
    (url) => mysql.createPool(url),
    (it) => it.end(),
  ),
  'ioredis, node-redis': library(
    (url) => new Redis(url),
    (it) => it.quit(),
  ),
  mongodb: library(
    (url) => new MongoClient(url),
    (it) => it.close(),
  ),
  Mongoose: library(
    (url) => mongoose.createConnection(url).asPromise(),
    (it) => it.close(),
  ),
  Prisma: library(
    (connectionString) => new PrismaClient({ adapter: new PrismaPg({ connectionString }) }),
    (it) => it.$disconnect(),
  ),
  Drizzle: library(
    (url) => drizzle(url),
    (it) => it.$client.end(),
  ),
  Kysely: library(
    (url) =>
      new Kysely<object>({
        dialect: new PostgresDialect({ pool: pool(url) }),
        plugins: [new CamelCasePlugin()],
      }),
    (it) => it.destroy(),
  ),
  Knex: library(
    (connection) => knex({ client: 'pg', connection }),
    (it) => it.destroy(),
  ),
  Sequelize: sequelize,
  MikroORM: library(
    (clientUrl) => MikroORM.init({ clientUrl, discovery: { warnWhenNoEntities: false } }),
    (it) => it.close(),
  ),
  'postgres.js': library(
    (url) => postgres(url, { transform: postgres.camel }),
    (it) => it.end(),
  ),
  'Prisma on MySQL': library(
    (url) => new MysqlPrisma({ adapter: new PrismaMariaDb(url) }),
    (it) => it.$disconnect(),
  ),
  'Sequelize on MySQL': sequelize,
  'BullMQ 5': library(
    (url) => new Queue5('jobs', queueOptions(url)),
    (it) => it.close(),
  ),
  'BullMQ 6': library(
    (url) => new Queue('jobs', queueOptions(url)),
    (it) => it.close(),
  ),
};

export type ClientOf<Name extends keyof typeof CLIENTS> = Parameters<
  (typeof CLIENTS)[Name]['close']
>[0];
