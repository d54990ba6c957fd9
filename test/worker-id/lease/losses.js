// Ways in which real servers lose writes, for the tests and the chaos run.
import { rmSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { setTimeout as sleep } from 'node:timers/promises';
import { Redis } from 'ioredis';
import { redisLease } from 'nestjs-snowflake-id/redis';
import { startPostgres, startRedis } from '../../support/servers.js';

const ignore = () => {};
const postgresAt = ({ port }) => ['-h', '127.0.0.1', '-p', `${port}`, '-U', 'postgres'];
const mariaDbAt = ({ port }) => ['--no-defaults', '-h', '127.0.0.1', '-P', `${port}`, '-u', 'root'];

/** A PostgreSQL standby that gets none of the primary's writes from now on. */
export async function startLaggingStandby(primary) {
  const standby = await startPostgres('-c', 'fsync=off');
  const { command } = standby;
  await standby.kill();
  rmSync(join(standby.folder, 'data'), { recursive: true });
  await standby.run('pg_basebackup', [...postgresAt(primary), '-D', 'data', '-c', 'fast', '-N']);
  writeFileSync(join(standby.folder, 'data', 'standby.signal'), '');
  await standby.start([command[0], command[1], /ready to accept read-only connections/]);
  return Object.assign(standby, {
    command,
    promote: () => standby.run('psql', [...postgresAt(standby), '-c', 'SELECT pg_promote()']),
  });
}

/**
 * Dumps a database, and gives a function that restores it on a running server. That awaits
 * `meanwhile` between its steps, which are minutes apart in a large database.
 */
export const DUMP = {
  async postgresql(source) {
    const args = [...postgresAt(source), '--clean', '--if-exists', '--inserts'];
    const { stdout } = await source.run('pg_dump', args);
    // It makes the table, then fills it, and only then adds its key.
    return restorer(
      stdout.split(/^(?=-- Data for Name: |-- Name: .*Type: CONSTRAINT)/m),
      (server, file) => server.run('psql', [...postgresAt(server), '-f', file]),
    );
  },
  async 'mariadb-server'(source) {
    const { stdout } = await source.run('mariadb-dump', [...mariaDbAt(source), 'test']);
    return restorer([stdout], (server, file) =>
      server.run('mariadb', [...mariaDbAt(server), '--force', 'test', '-e', `source ${file}`]),
    );
  },
};

function restorer(steps, runFile) {
  return async (server, meanwhile = ignore) => {
    for (const sql of steps) {
      writeFileSync(join(server.folder, 'restore.sql'), sql);
      await runFile(server, 'restore.sql');
      await meanwhile();
    }
  };
}

export function connectBySentinel(port) {
  const client = new Redis({ sentinels: [{ host: '127.0.0.1', port }], name: 'leases' });
  client.on('error', ignore);
  return { close: () => client.disconnect(), lease: (options) => redisLease(client, options) };
}

/** A Redis primary, its replica, and a Sentinel that watches them. */
export async function startSentinel() {
  const flags = ['--repl-diskless-sync-delay', '0'];
  const primary = await startRedis(...flags);
  const replica = await startRedis(...flags, '--replicaof', '127.0.0.1', `${primary.port}`);
  const sentinel = await startRedis();
  await sentinel.kill();
  const settings = [
    'bind 127.0.0.1',
    `port ${sentinel.port}`,
    `sentinel monitor leases 127.0.0.1 ${primary.port} 1`,
  ];
  writeFileSync(join(sentinel.folder, 'sentinel.conf'), settings.join('\n'));
  await sentinel.start(['redis-server', ['sentinel.conf', '--sentinel'], /\+monitor/]);
  const client = new Redis(sentinel.url, { enableReadyCheck: false });
  const ask = (command) => client.call('SENTINEL', command, 'leases');
  const primaryPort = async () => (await ask('GET-MASTER-ADDR-BY-NAME'))[1];
  return {
    port: sentinel.port,
    /** Resolves once new clients go to the replica. The old primary takes writes for about 11 s more. */
    async failOver() {
      const before = await primaryPort();
      // A holder is safe from a second primary only once its record has reached the replica.
      const writer = new Redis(`redis://127.0.0.1:${before}`);
      await writer.incr('failovers');
      await writer.wait(1, 0).finally(() => writer.disconnect());
      // It refuses until it knows a replica that is in step.
      while (!(await ask('FAILOVER').catch(ignore))) await sleep(100);
      while ((await primaryPort()) === before) await sleep(20);
    },
    stop() {
      client.disconnect();
      return Promise.all([sentinel, primary, replica].map((server) => server.stop()));
    },
  };
}
