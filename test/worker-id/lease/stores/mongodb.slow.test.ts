import { afterAll, beforeAll, expect, it } from '@jest/globals';
import { describeWith } from '../../../support/installed.js';
import { startMongo } from '../../../support/servers.js';
import { leaseContract } from '../contract.js';
import { Rig } from '../rig.js';
import { expectSafeAfter } from './loss.js';

leaseContract('mongodb', (db, namespace) => {
  const leases = db.collection('snowflake_leases');
  return {
    read: async (slot) =>
      (await leases.findOne({ _id: `${namespace}/${slot}`, namespace, slot })).record,
    write: (slot, record) =>
      leases.insertOne({ _id: `${namespace}/${slot}`, namespace, slot, record }),
  };
});

describeWith('mongodb')('MongoDB', () => {
  let server;
  const as = (user) => ({ ...server, url: server.url.replace('//', `//${user}:secret@`) });
  beforeAll(async () => {
    server = await startMongo('--auth');
    const addUser = (name, roles, db) => (rig) =>
      rig
        .connect()
        .then(({ client }) =>
          client.client.db(db).command({ createUser: name, pwd: 'secret', roles }),
        );
    await Rig.run('mongodb', server, addUser('root', ['root'], 'admin'));
    const root = as('root');
    root.url += '?authSource=admin';
    await Rig.run('mongodb', root, addUser('app', ['readWrite'], 'test'));
    await Rig.run(
      'mongodb',
      root,
      addUser('monitor', ['readWrite', { role: 'clusterMonitor', db: 'admin' }], 'test'),
    );
  });
  afterAll(() => server.stop());
  const test = (name, user, body) => it(name, () => Rig.run('mongodb', as(user), body));

  test('moves the collection, and says where it is', 'app', async (rig) => {
    const { lines } = await rig.start({}, { table: 'snowflake.leases' });
    expect(lines.at(-1)).toContain('collection test.snowflake.leases');
  });

  test('notices a collection that was made anew from an old copy', 'monitor', async (rig) => {
    const leases = (await rig.connect()).client.collection('snowflake_leases');
    await expectSafeAfter(rig, async () => {
      const headers = await leases.find({ slot: 'namespace' }).toArray();
      await leases.drop();
      await leases.insertMany(headers);
    });
    const header = await leases.findOne({ namespace: rig.namespace, slot: 'namespace' });
    expect(JSON.parse(header.record).generation).toMatch(/^\d{13}$/);
  });

  test('is safe with the readWrite role alone', 'app', async (rig) => {
    const leases = (await rig.connect()).client.collection('snowflake_leases');
    await expectSafeAfter(rig, () => leases.deleteMany({ slot: '0' }));
  });
});
