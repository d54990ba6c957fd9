import { afterAll, beforeAll, expect, it } from '@jest/globals';
import { Redis } from 'ioredis';
import { redisLease } from 'nestjs-snowflake-id/redis';
import { createCodec, createGenerator } from 'nestjs-snowflake-id/core';
import { hostname } from 'node:os';
import pg from 'pg';
import { isRising } from '../support/boot.js';
import { describeWith } from '../support/installed.js';
import {
  freePort,
  startMariaDb,
  startMongo,
  startPostgres,
  startRedis,
} from '../support/servers.js';
import { useCli } from './run-cli.js';

const { cli } = useCli({ drivers: true });
const classic = createCodec({ layout: 'classic' });
const objectsIn = ({ lines }) => lines.map((line) => JSON.parse(line));

const SERVERS = {
  'redis-server': startRedis,
  postgresql: startPostgres,
  'mariadb-server': startMariaDb,
  mongodb: startMongo,
};

for (const [name, startServer] of Object.entries(SERVERS)) {
  describeWith(name)(`on ${name}`, () => {
    let server, env;
    beforeAll(async () => {
      server = await startServer();
      env = { SNOWFLAKE_LEASE_URL: server.url };
    });
    afterAll(() => server.stop());

    it('finds no holder in a new store', async () => {
      expect(await cli(['leases', '--json'], { env })).toMatchObject({
        code: 0,
        stdout: '',
        stderr: expect.stringContaining('no leases in the namespace'),
      });
      expect(objectsIn(await cli(['inspect', '--json', '7'], { env }))[0].holder).toBeNull();
    });

    if (name === 'postgresql') {
      it('has created no table by reading', async () => {
        const pool = new pg.Pool({ connectionString: server.url });
        const { rows } = await pool.query('SELECT relname FROM pg_stat_user_tables');
        await pool.end();
        expect(rows).toEqual([]);
      });
    }

    it('generates under a lease, lists it, and names its holder', async () => {
      const made = await cli(['generate'], { env: { ...env, SNOWFLAKE_WORKER_ID: '40' } });
      expect(made.code).toBe(0);
      const holders = objectsIn(await cli(['leases', '--json'], { env }));
      expect(holders).toMatchObject([{ workerId: 40, label: expect.stringContaining(hostname()) }]);
      const [{ holder }] = objectsIn(await cli(['inspect', '--json', made.lines[0]], { env }));
      expect(holder).toBe(holders[0].label);
    });
  });
}

describeWith('redis-server')('with holders in the store', () => {
  const label = 'pod \x1b[2J\u009b\u202e\nforged';
  const escaped = String.raw`pod \u001b[2J\u009b\u202e\u000aforged`;
  let server, redis, env, running, pastId;

  const lease = (workerId, label) =>
    createGenerator({
      workerId: redisLease(redis, {
        label,
        durable: true,
        range: { from: workerId, to: workerId },
      }),
      namespace: 'fleet',
    });

  beforeAll(async () => {
    server = await startRedis();
    redis = new Redis(server.url);
    env = { SNOWFLAKE_LEASE_URL: server.url, SNOWFLAKE_NAMESPACE: 'Fleet' };
    const past = await lease(604, 'old-pod');
    pastId = past.nextId();
    await past.close();
    running = await lease(17, label);
  });
  afterAll(async () => {
    await running.close();
    redis.disconnect();
    await server.stop();
  });

  it('lists current and past holders, and keeps a label as text', async () => {
    const [current, past] = objectsIn(await cli(['leases', '--json'], { env }));
    expect(current).toMatchObject({ datacenterId: 0, workerId: 17, current: true, label });
    expect(Date.parse(current.since)).toBeLessThan(Date.parse(current.until));
    const { lines } = await cli(['leases'], { env });
    expect(lines.map((line) => line.split(/ {2,}/))).toEqual([
      ['WORKER', 'STATE', 'SINCE', 'UNTIL', 'HOLDER'],
      ['17', 'current', current.since, expect.stringMatching(/Z$/), escaped],
      ['604', 'past', past.since, past.until, 'old-pod'],
    ]);
  });

  it('names a holder only for the time of its lease', async () => {
    const { timestamp } = classic.parse(pastId);
    const others = [
      { workerId: 604, timestamp: timestamp - 60_000 },
      { workerId: 604, timestamp: timestamp + 60_000 },
      { workerId: 605, timestamp },
    ].map((parts) => classic.compose(parts));
    const ids = [running.nextId(), pastId, ...others];
    const { lines } = await cli(['inspect', ...ids], { env });
    expect(lines.filter((line) => line.startsWith('holder: '))).toEqual(
      [escaped, 'old-pod', 'unknown', 'unknown', 'unknown'].map((text) => `holder: ${text}`),
    );
    const json = await cli(['inspect', '--json', ...ids], { env });
    expect(objectsIn(json).map(({ holder }) => holder)).toEqual([
      label,
      'old-pod',
      null,
      null,
      null,
    ]);
    expect(json.stdout).toMatch(/^[ -~\n]+$/);
  });

  it('shows the datacenter on a layout that has one', async () => {
    const { lines } = await cli(['leases', '--layout', 'twitter'], { env });
    expect([lines[0], lines[2]]).toEqual([
      expect.stringMatching(/^DATACENTER +WORKER/),
      expect.stringMatching(/^18 +28 +past/),
    ]);
  });

  it('names no holder under another layout', async () => {
    const mismatch = expect.stringContaining('was set up for');
    const listed = await cli(['leases', '--layout', 'discord'], { env });
    expect(listed).toMatchObject({ code: 1, stdout: '', stderr: mismatch });
    const inspected = await cli(['inspect', '--json', '--layout', 'discord', pastId], { env });
    expect(inspected).toMatchObject({ code: 0, stderr: mismatch });
    expect(objectsIn(inspected)[0]).not.toHaveProperty('holder');
  });

  it('waits for its lease when it has used up the timestamps', async () => {
    // A new namespace's first lease has about one second, and a second of safe53 has 65,536 IDs.
    const args = ['generate', '--count', '200000', '--layout', 'safe53'];
    const { code, lines } = await cli(args, { env: { ...env, SNOWFLAKE_NAMESPACE: 'busy' } });
    expect([code, lines.length, isRising(lines)]).toEqual([0, 200_000, true]);
  });
});

it('says when the store is down, without its password, and still inspects', async () => {
  const env = { SNOWFLAKE_LEASE_URL: `redis://app:s3cret@127.0.0.1:${await freePort()}` };
  const stderr = expect.stringMatching(/^(?!.*s3cret).*Could not read the leases in Redis.*\n$/);
  expect(await cli(['leases'], { env })).toMatchObject({ code: 1, stdout: '', stderr });
  expect(await cli(['inspect', '7'], { env })).toMatchObject({
    code: 0,
    stdout: expect.stringContaining('sequence 7'),
    stderr,
  });
});
