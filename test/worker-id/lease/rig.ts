import { randomUUID } from 'node:crypto';
import { readFileSync } from 'node:fs';
import { setTimeout as sleep } from 'node:timers/promises';
import { createGenerator } from 'nestjs-snowflake-id/core';
import { DRIVERS } from '../../support/drivers.js';
import { startProxy } from '../../support/proxy.js';

/** One worker ID, so that any two holders must share it. */
export const ONE_SLOT = { timestampBits: 41, workerBits: 0, sequenceBits: 12 };

export async function until(condition) {
  for (let tries = 0; !(await condition()); tries++) {
    if (tries > 1500) throw new Error(`Never true: ${condition}`);
    await sleep(20);
  }
}

/** Holders of one namespace on a real server, with a check that they never share a timestamp. */
export class Rig {
  readonly namespace = randomUUID();
  private readonly users = new Map();
  private readonly cleanups = [];

  constructor(
    readonly driver,
    readonly server,
  ) {}

  static async run(driver, server, body) {
    const rig = new Rig(driver, server);
    try {
      await body(rig);
    } finally {
      for (const cleanup of rig.cleanups.reverse()) await cleanup();
    }
  }

  async connect(url = this.server.url) {
    const connection = await DRIVERS[this.driver].connect(url);
    this.cleanups.push(connection.close);
    return connection;
  }

  async proxy() {
    const proxy = await startProxy(this.server);
    this.cleanups.push(proxy.stop);
    return proxy;
  }

  /** A connection may bring the `createGenerator` of another release. */
  async start(options = {}, leaseOptions = {}, connection?) {
    const lease = (connection ?? (await this.connect())).lease({ ttlMs: 1000, ...leaseOptions });
    const lines = [];
    const keep = (line) => lines.push(line);
    const ids = await (connection?.createGenerator ?? createGenerator)(
      { namespace: this.namespace, sequenceStart: 'zero', workerId: lease, ...options },
      { log: keep, warn: keep },
    );
    this.cleanups.push(() => ids.close());
    return Object.assign(ids, { lines });
  }

  /** Sets the namespace up as if long ago, so that holders start with the true time. */
  async age(options = {}) {
    await (await this.start(options, { ttlMs: 200 })).close();
    await sleep(200);
  }

  /** Holders with the default lease options, which share one connection. */
  startFleet(length, options, connection) {
    const start = () => this.start(options, { ttlMs: undefined }, connection);
    return Promise.all(Array.from({ length }, start));
  }

  /** A holder whose own link to the store can fail. */
  async startBehindProxy(options = {}, leaseOptions = {}) {
    const proxy = await this.proxy();
    return { proxy, ids: await this.start(options, leaseOptions, await this.connect(proxy.url)) };
  }

  /** Takes IDs, and fails if another holder has used one of their worker IDs and timestamps. */
  take(ids, count = 1) {
    const list = ids.nextIds(count);
    for (const id of list) this.record(ids, ids.parse(id));
    return list;
  }

  record(holder, { workerId, timestamp }) {
    const key = `worker ${workerId} at ${timestamp}`;
    if ((this.users.get(key) ?? holder) !== holder) throw new Error(`Two holders used ${key}`);
    this.users.set(key, holder);
  }

  /** Keeps every holder issuing until `work` is done. */
  async issueDuring(holders, work) {
    let done = false;
    const result = work.finally(() => (done = true));
    result.catch(() => {});
    while (!done) {
      for (const ids of holders) this.take(ids);
      await sleep(1);
    }
    return result;
  }
}

/** The statement that the manual gives to users who run their own migrations. */
export function documentedDdl(store) {
  return new RegExp(`-- ${store}.*\n([^;]+)`).exec(readFileSync('docs/lease-stores.md', 'utf8'))[1];
}
