import { setTimeout as sleep } from 'node:timers/promises';
import { expect, it } from '@jest/globals';
import { Cluster, Redis } from 'ioredis';
import { redisLease } from 'nestjs-snowflake-id/redis';
import { createCluster } from 'redis';
import { isRising } from '../../../support/boot.js';
import { describeWith } from '../../../support/installed.js';
import { freePort, startRedis } from '../../../support/servers.js';
import { leaseContract } from '../contract.js';
import { ONE_SLOT, Rig, until } from '../rig.js';
import { expectSafeAfter } from './loss.js';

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

  const onOwnServer = (name, driver, body) =>
    it.concurrent(name, async () => {
      const server = await startRedis();
      await Rig.run(driver, server, body).finally(() => server.stop());
    });
  const loseSlot = ({ namespace, server }) => {
    const admin = new Redis(server.url, { enableReadyCheck: false });
    return admin.hdel(`snowflake-id:leases:${namespace}`, '0').finally(() => admin.disconnect());
  };

  onOwnServer('says where the lease is kept, with the keyPrefix', 'ioredis', async (rig) => {
    const { lines } = await rig.start(
      {},
      {},
      await rig.connect(`${rig.server.url}/2?keyPrefix=shop:`),
    );
    expect(lines.at(-1)).toContain(`key shop:snowflake-id:leases:${rig.namespace} in database 2`);
  });

  onOwnServer('is safe under an ACL with -@dangerous', 'node-redis', async (rig) => {
    await (await rig.connect()).client.sendCommand(['ACL', 'SETUSER', 'default', '-@dangerous']);
    await expectSafeAfter(rig, () => loseSlot(rig));
  });

  onOwnServer('runs no INFO when it is durable', 'node-redis', async (rig) => {
    const connection = await rig.connect();
    await connection.client.configResetStat();
    await rig.start({}, { durable: true }, connection);
    expect(await connection.client.info('commandstats')).not.toContain('cmdstat_info');
  });

  /** Stands in for another server, by changing the scripts on their way to this one. */
  function editScripts(rig, edit) {
    const { connect } = rig;
    rig.connect = async (url) => {
      const { client } = await connect.call(rig, url);
      const call = (command, [script, ...args]) => client.call(command, [edit(script), ...args]);
      return { lease: (options) => redisLease({ call, time: () => client.time() }, options) };
    };
  }

  onOwnServer('is safe where INFO has no run_id, as on Dragonfly', 'ioredis', async (rig) => {
    editScripts(rig, (script) => script.replace("'server'", "'memory'"));
    await expectSafeAfter(rig, () => loseSlot(rig));
  });

  onOwnServer(
    'is safe where scripts cannot run TIME or INFO, as on ElastiCache Serverless',
    'ioredis',
    async (rig) => {
      editScripts(rig, (script) => script.replace(/'(TIME|INFO)'/g, "'MISSING'"));
      await expectSafeAfter(rig, () => loseSlot(rig));
    },
  );
});
