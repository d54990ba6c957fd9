// Compiles each line of the table in docs/lease-stores.md, and runs it on a real server.
import { writeFileSync } from 'node:fs';
import { afterAll, beforeAll, expect, test } from '@jest/globals';
import { Test } from '@nestjs/testing';
import { Redis as Upstash } from '@upstash/redis';
import { createCodec } from '../../../../dist/esm/core.js';
import { SnowflakeModule, SnowflakeService } from '../../../../dist/esm/index.js';
import { mongoLease } from '../../../../dist/modules/worker-id/lease/stores/mongodb.js';
import { mysqlLease } from '../../../../dist/modules/worker-id/lease/stores/mysql.js';
import { postgresLease } from '../../../../dist/modules/worker-id/lease/stores/postgres.js';
import { redisLease } from '../../../../dist/modules/worker-id/lease/stores/redis.js';
import { fault } from '../../../support/boot.js';
import { describeWith } from '../../../support/installed.js';
import { startMariaDb, startMongo, startPostgres, startRedis } from '../../../support/servers.js';
import { here, node, PAGE } from './setup.js';

const ROWS = [...PAGE.matchAll(/^\| (.+?) +\| `((\w+)Lease\(.*)` +\|$/gm)].map(
  ([, name, line, store]) => ({ name, line, store }),
);
const VARIABLE = /\b(pool|client|connection|prisma|db|knex|sequelize|orm|queue|sql(?=\.unsafe))\b/;
let CLIENTS, RECIPES;

beforeAll(async () => {
  for (const provider of ['postgresql', 'mysql']) {
    // Generating needs no schema engine, but Prisma would download one unless it is given a program.
    node(
      ['node_modules/prisma/build/index.js', 'generate', `--schema=recipes/${provider}.prisma`],
      {
        PRISMA_SCHEMA_ENGINE_BINARY: process.execPath,
        CHECKPOINT_DISABLE: '1',
      },
    );
  }
  const recipes = ROWS.map(
    ({ name, line }) =>
      `'${name}': async (${VARIABLE.exec(line)[0]}: ClientOf<'${name}'>) => ({ workerId: ${line} })`,
  );
  writeFileSync(
    here('recipes/generated/recipes.ts'),
    `import { CompiledQuery } from 'kysely';
    import { mongoLease } from 'nestjs-snowflake-id/mongodb';
    import { mysqlLease } from 'nestjs-snowflake-id/mysql';
    import { postgresLease } from 'nestjs-snowflake-id/postgres';
    import { redisLease } from 'nestjs-snowflake-id/redis';
    import { QueryTypes } from 'sequelize';
    import type { ClientOf } from '../clients.js';
    export const RECIPES = { ${recipes.join(',\n')} };`,
  );
  node(['../../../../node_modules/typescript/bin/tsc']);
  ({ CLIENTS } = await import('./dist/clients.js'));
  ({ RECIPES } = await import('./dist/generated/recipes.js'));
}, 300_000);

test('the table has a line for each library', () => {
  expect(ROWS.map(({ name }) => name)).toEqual(Object.keys(CLIENTS));
});

async function withClient(name, server, body) {
  const client = await CLIENTS[name].open(server.url);
  try {
    await body(client);
  } finally {
    await CLIENTS[name].close(client);
  }
}

const STORES = [
  [
    'postgres',
    'postgresql',
    () => startPostgres('-F'),
    postgresLease,
    ['Prisma', 'Drizzle', 'Kysely', 'Knex', 'Sequelize', 'MikroORM', 'postgres.js'],
  ],
  ['mysql', 'mariadb-server', startMariaDb, mysqlLease, ['Prisma on MySQL', 'Sequelize on MySQL']],
  ['redis', 'redis-server', startRedis, redisLease, ['BullMQ 6']],
  ['mongo', 'mongodb', startMongo, mongoLease, ['mongodb', 'Mongoose']],
] as const;

for (const [store, needs, start, lease, refused] of STORES) {
  describeWith(needs)(`${store}Lease`, () => {
    let server;
    beforeAll(async () => void (server = await start()));
    afterAll(() => server.stop());

    test.each(ROWS.filter((row) => row.store === store))('through $name', ({ name }) =>
      withClient(name, server, async (client) => {
        // Each library must also get through a missing table, whose error it wraps in its own way.
        const drop = (pool) => pool.query('DROP TABLE IF EXISTS snowflake_leases');
        const driver = { postgres: 'pg', mysql: 'mysql2' }[store];
        if (driver) await withClient(driver, server, drop);

        const layout = { timestampBits: 41, workerBits: 1, sequenceBits: 12 };
        const options = { layout, namespace: `${name} '"\\ ? $1 :x ❄` };
        const clients = {
          module: class Clients {},
          providers: [{ provide: 'client', useFactory: () => client }],
          exports: ['client'],
        };
        const boot = () => {
          const useFactory = async (it) => ({ ...options, ...(await RECIPES[name](it)) });
          const snowflake = SnowflakeModule.forRootAsync({
            imports: [clients],
            inject: ['client'],
            useFactory,
          });
          return Test.createTestingModule({ imports: [snowflake] }).compile();
        };
        const workerOf = (app) =>
          createCodec({ layout }).parse(app.get(SnowflakeService).nextId()).workerId;

        const apps = [await boot(), await boot()];
        const workerIds = apps.map(workerOf);
        await apps[0].close();
        apps[0] = await boot();
        const reused = workerOf(apps[0]);
        await Promise.all(apps.map((app) => app.close()));
        expect(workerIds.toSorted()).toEqual([0, 1]);
        expect(reused).toBe(workerIds[0]);
      }),
    );

    test.each(refused)('refuses the client of %s itself, and says what to pass', (name) =>
      withClient(name, server, (client) => {
        expect(() => lease(client)).toThrow(fault('INVALID_OPTION'));
        expect(() => lease(client)).toThrow(/Pass /);
      }),
    );
  });
}

test('@upstash/redis is refused at once', () => {
  const client = new Upstash({ url: 'http://127.0.0.1', token: 'secret' });
  expect(() => redisLease(client)).toThrow(/Pass an ioredis.*leaseUrl/);
});
