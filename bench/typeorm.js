// What SnowflakeSubscriber adds to an insert of many rows. `node bench/typeorm.js` prints it.
import 'reflect-metadata';
import { fileURLToPath } from 'node:url';
import { NestFactory } from '@nestjs/core';
import { SnowflakeModule } from 'nestjs-snowflake-id';
import { SnowflakePrimaryColumn, SnowflakeSubscriber } from 'nestjs-snowflake-id/typeorm';
import { Column, DataSource, Entity, PrimaryGeneratedColumn } from 'typeorm';
import { startPostgres } from '../test/support/servers.js';
import { median } from './child.js';

const KEYS = {
  'auto-increment': PrimaryGeneratedColumn({ type: 'bigint' }),
  SnowflakePrimaryColumn: SnowflakePrimaryColumn(),
  'with a shardKey': SnowflakePrimaryColumn({ generator: 'sharded', shardKey: 'userId' }),
};

function entityWith(key, at) {
  class Row {}
  key(Row.prototype, 'id');
  Column({ type: 'integer' })(Row.prototype, 'userId');
  Entity(`rows_${at}`)(Row);
  return Row;
}

/**
 * Inserts `count` rows into PostgreSQL with each kind of key, and gives the medians of the elapsed
 * time and of this process's CPU time: `[{ name, method, ms, cpuMs }]`.
 */
export async function timeTypeOrm(count = 10_000, rounds = 7) {
  const imports = [
    SnowflakeModule.forRoot(),
    SnowflakeModule.forRoot({ name: 'sharded', layout: 'sharded' }),
  ];
  const app = await NestFactory.createApplicationContext(
    { module: class {}, imports },
    { logger: false },
  );
  const entities = Object.values(KEYS).map(entityWith);
  const server = await startPostgres('-F');
  const source = new DataSource({
    type: 'postgres',
    url: server.url,
    entities,
    subscribers: [SnowflakeSubscriber],
    synchronize: true,
  });
  const cases = ['insert', 'save'].flatMap((method) =>
    Object.keys(KEYS).map((name, at) => ({ name, method, entity: entities[at], runs: [] })),
  );
  try {
    await source.initialize();
    // Cases take turns, so that a slow spell of the machine falls on all alike.
    for (let round = 0; round < rounds; round++) {
      for (const { method, entity, runs } of cases) {
        const rows = Array.from({ length: count }, (_, userId) => ({ userId }));
        const [start, cpuAtStart] = [performance.now(), process.cpuUsage()];
        await source.manager[method](entity, rows);
        const { user, system } = process.cpuUsage(cpuAtStart);
        runs.push({ ms: performance.now() - start, cpuMs: (user + system) / 1000 });
        await source.manager.clear(entity);
      }
    }
  } finally {
    if (source.isInitialized) await source.destroy();
    await Promise.all([app.close(), server.stop()]);
  }
  return cases.map(({ name, method, runs }) => ({
    name,
    method,
    ms: median(runs.map((run) => run.ms)),
    cpuMs: median(runs.map((run) => run.cpuMs)),
  }));
}

if (process.argv[1] === fileURLToPath(import.meta.url)) console.table(await timeTypeOrm());
