import { execFileSync } from 'node:child_process';
import { rmSync } from 'node:fs';
import { setTimeout as sleep } from 'node:timers/promises';
import { DRIVERS } from '../../support/drivers.js';
import { startProxy } from '../../support/proxy.js';
import { startRedis } from '../../support/servers.js';
import { DUMP, startLaggingStandby } from '../../worker-id/lease/losses.js';
import { later } from './fleet.js';

/** A real server, a proxy for each replica, and the ways in which they can fail. */
export class FaultyStore {
  replicas = [];

  async start(driver, replicas) {
    this.driver = DRIVERS[driver];
    this.server = await this.driver.start();
    this.snapshot = `${this.server.folder}-snapshot`;
    while (this.replicas.length < replicas) {
      const proxy = await startProxy(this.server);
      this.replicas.push({ proxy, store: { driver, url: proxy.url } });
    }
    return this;
  }

  async stop() {
    for (const { proxy } of this.replicas) proxy.stop();
    await this.server.stop();
    rmSync(this.snapshot, { recursive: true, force: true });
  }

  /** In an order in which each backup is made before it is restored. */
  faults(ttlMs) {
    const { needs } = this.driver;
    const link = (mode) => (replica) => {
      replica.proxy.set(mode);
      later(() => replica.proxy.set('open'), ttlMs);
    };
    // A holder that reconnects at once would take its slot again before a newcomer could.
    const loss = (lose) => async (replica) => {
      replica.proxy.set('cut');
      await lose();
      await sleep(1500);
      replica.proxy.set('open');
    };
    const promote = { 'redis-server': this.promoteRedis, postgresql: this.promotePostgres }[needs];
    return {
      cut: link('cut'),
      snapshot: async () => {
        if (needs === 'redis-server') await this.onRedis(this.server, (client) => client.save());
        await this.restart(this.server.folder, this.snapshot);
      },
      ...(DUMP[needs] && { dump: async () => (this.restore = await DUMP[needs](this.server)) }),
      stall: link('stalled'),
      'lost replies': link('deaf'),
      ...(promote && { 'promoted replica': loss(() => promote.call(this)) }),
      ...(DUMP[needs] && {
        'restored dump': loss(() => this.restore(this.server, () => sleep(300))),
      }),
      wipe: loss(() => this.connected(this.driver, this.server, ({ wipe }) => wipe())),
      'old snapshot': loss(() => this.restart(this.snapshot, this.server.folder)),
    };
  }

  async connected(driver, server, action) {
    const connection = await driver.connect(server.url);
    await action(connection).finally(connection.close);
  }

  onRedis(server, action) {
    return this.connected(DRIVERS.ioredis, server, ({ client }) => action(client));
  }

  /** Crashes the server, and copies one folder over another before it starts again. */
  async restart(from, to) {
    await this.server.kill();
    rmSync(to, { recursive: true, force: true });
    execFileSync('cp', ['-a', from, to]);
    await this.server.start();
  }

  async promoteRedis() {
    const next = await startRedis();
    await this.onRedis(this.server, (client) =>
      client.config('SET', 'repl-diskless-sync-delay', 0),
    );
    await this.onRedis(next, (client) => client.replicaof('127.0.0.1', this.server.port));
    await sleep(500);
    await this.onRedis(next, (client) => client.replicaof('NO', 'ONE'));
    await this.switchTo(next);
  }

  async promotePostgres() {
    const next = await startLaggingStandby(this.server);
    await next.promote();
    await this.switchTo(next);
  }

  /** The old primary goes on for two seconds more, so the new one has missed writes. */
  async switchTo(next) {
    await sleep(2000);
    await this.server.stop();
    this.server = next;
    for (const { proxy } of this.replicas) proxy.target = next;
  }
}
