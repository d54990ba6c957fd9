// What 1,000 holders with the default options ask of a store.
// Usage: node load.js [seconds]
import { setTimeout as sleep } from 'node:timers/promises';
import { createGenerator } from 'nestjs-snowflake-id/core';
import { DRIVERS } from '../../support/drivers.js';

const HOLDERS = 1000;
const SECONDS = Number(process.argv[2] ?? 30);
const SILENT = { log() {}, warn() {} };

let pgQueries = 0;
const QUERIES_SO_FAR = {
  ioredis: async (redis) => /cmdstat_eval:calls=(\d+)/.exec(await redis.info('commandstats'))[1],
  // PostgreSQL's statistics run seconds late, so its queries are counted as they leave the pool.
  pg: () => pgQueries,
  'mysql2/promise': async (pool) =>
    (await pool.query("SHOW GLOBAL STATUS LIKE 'Questions'"))[0][0].Value,
};

for (const [driver, queriesSoFar] of Object.entries(QUERIES_SO_FAR)) {
  const server = await DRIVERS[driver].start();
  const { client, lease, close } = await DRIVERS[driver].connect(server.url);
  if (driver === 'pg') client.on('acquire', () => pgQueries++);
  try {
    const holders = [];
    while (holders.length < HOLDERS) {
      holders.push(await createGenerator({ workerId: lease() }, SILENT));
    }
    await sleep(4000);
    const [before, startMs] = [await queriesSoFar(client), Date.now()];
    await sleep(SECONDS * 1000);
    const perSecond = ((await queriesSoFar(client)) - before) / ((Date.now() - startMs) / 1000);
    const held = holders.filter((ids) => ids.status().lease === 'held').length;
    console.log(
      `${driver}: ${(perSecond / HOLDERS).toFixed(2)} queries a second for each holder, ${held} held`,
    );
    for (const ids of holders) await ids.close();
  } finally {
    close();
    await server.stop();
  }
}
