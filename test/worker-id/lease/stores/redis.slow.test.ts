import { setTimeout as sleep } from 'node:timers/promises';
import { expect, it } from '@jest/globals';
import { Cluster } from 'ioredis';
import { redisLease } from 'nestjs-snowflake-id/redis';
import { createCluster } from 'redis';
import { isRising } from '../../../support/boot.js';
import { describeWith } from '../../../support/installed.js';
import { freePort, startRedis } from '../../../support/servers.js';
import { leaseContract } from '../contract.js';
import { ONE_SLOT, Rig, until } from '../rig.js';

const stored = (client, namespace) => {
  const key = `snowflake-id:leases:${namespace}`;
  return {
    read: (slot) => client.HGET?.(key, slot) ?? client.hget(key, slot),
    write: (slot, record) => client.HSET?.(key, slot, record) ?? client.hset(key, slot, record),
  };
};

leaseContract('ioredis', stored);
leaseContract('node-redis', stored);

describeWith('redis-server')('Redis', () => {
  it.concurrent('fails over to a replica that missed a lease', async () => {
    const primary = await startRedis('--repl-diskless-sync-delay', '0');
    const replica = await startRedis('--replicaof', '127.0.0.1', `${primary.port}`);
    const body = async (rig) => {
      const { client } = await rig.connect(replica.url);
      const options = { layout: ONE_SLOT };
      await until(async () => (await client.info('replication')).includes('link_status:up'));
      await (await rig.start(options)).close();
      await until(async () => (await client.dbsize()) === 1);
      await sleep(100);

      await client.replicaof('NO', 'ONE');
      const old = await rig.start(options);
      await primary.kill();
      const next = await rig.issueDuring(
        [old],
        rig.start(options, {}, await rig.connect(replica.url)),
      );
      await rig.issueDuring([old, next], sleep(100));
      expect(isRising([...rig.take(old), ...rig.take(next)])).toBe(true);
    };
    await Rig.run('ioredis', primary, body).finally(() =>
      Promise.all([primary.stop(), replica.stop()]),
    );
  });

  it.concurrent('works as a cluster, through both drivers', async () => {
    const flags = ['--cluster-enabled', 'yes', '--cluster-announce-ip', '127.0.0.1'];
    const server = await startRedis(...flags, '--cluster-port', `${await freePort()}`);
    const body = async (rig) => {
      const { client } = await rig.connect();
      await client.call('CLUSTER', 'ADDSLOTSRANGE', '0', '16383');
      await until(async () => (await client.call('CLUSTER', 'INFO')).includes('state:ok'));
      const one = new Cluster([{ host: '127.0.0.1', port: server.port }]);
      const other = await createCluster({ rootNodes: [{ url: server.url }] }).connect();
      const start = (it) => rig.start({}, {}, { lease: (options) => redisLease(it, options) });
      try {
        const holders = await Promise.all([one, other].map(start));
        expect(holders[0].workerId).not.toBe(holders[1].workerId);
        await Promise.all(holders.map((ids) => ids.close()));
      } finally {
        one.disconnect();
        other.destroy();
      }
    };
    await Rig.run('ioredis', server, body).finally(() => server.stop());
  });
});
