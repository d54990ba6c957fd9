// Real replicas against real servers, under faults: `npm run chaos [seconds for each driver]`.
import { execFileSync, fork } from 'node:child_process';
import { once } from 'node:events';
import { renameSync, rmSync, writeFileSync } from 'node:fs';
import { setTimeout as sleep } from 'node:timers/promises';
import { DRIVERS } from '../../support/drivers.js';
import { startProxy } from '../../support/proxy.js';
import { find, startRedis } from '../../support/servers.js';

const SECONDS = Number(process.argv[2] ?? 45);
const LEAST_IDS = 100e6;
/** Three replicas, two slots and a zero start: any sharing repeats an ID at once. */
const REPLICAS = 3;
const LAYOUT = { timestampBits: 41, workerBits: 1, sequenceBits: 12 };
const EPOCH = 1288834974657;
const LEASE = { ttlMs: 1000, graceMs: 5000, durable: false };

const between = (min, max) => min + Math.floor(Math.random() * (max - min));
const pick = (list) => list[between(0, list.length)];

/** One bit for every ID that the run could issue, so memory is fixed before it starts. */
class Checker {
  issued = 0;
  duplicates = 0;

  constructor(fromMs, spanMs) {
    this.base = BigInt(fromMs - EPOCH) << 13n;
    this.bits = new Uint8Array(spanMs * 1024);
  }

  add(first, count) {
    const from = Number(first - this.base);
    if (from < 0 || from + count > this.bits.length * 8) throw new Error(`${first} is out of time`);
    for (let at = from; at < from + count; at++) {
      const [byte, bit] = [Math.floor(at / 8), 1 << (at % 8)];
      if (this.bits[byte] & bit) this.duplicates++;
      this.bits[byte] |= bit;
    }
    this.issued += count;
  }
}

class Fleet {
  running = true;
  crashes = 0;
  faults = {};
  checker = new Checker(Date.now() - 30_000, (SECONDS + 90) * 1000);

  async run(driver) {
    this.driver = driver;
    this.server = await DRIVERS[driver].start();
    this.snapshot = `${this.server.folder}-snapshot`;
    this.clocks = `${this.server.folder}-clock`;
    this.replicas = [];
    for (let n = 0; n < REPLICAS; n++) {
      this.replicas.push({ proxy: await startProxy(this.server), clock: `${this.clocks}${n}` });
    }
    const supervisors = this.replicas.map((replica) => this.supervise(replica));
    try {
      const faults = Object.entries(this.faultsFor(driver));
      for (let n = 0, endMs = Date.now() + SECONDS * 1000; Date.now() < endMs; n++) {
        await sleep(between(300, 1500));
        // Each fault once, and then at random.
        const [name, inflict] = faults[n] ?? pick(faults);
        this.faults[name] = (this.faults[name] ?? 0) + 1;
        await inflict(pick(this.replicas));
      }
    } finally {
      this.running = false;
      for (const { child, proxy } of this.replicas) {
        child.kill('SIGKILL');
        proxy.stop();
      }
      await Promise.all(supervisors);
      await this.server.stop();
      const files = [this.snapshot, ...this.replicas.map(({ clock }) => clock)];
      for (const file of files) rmSync(file, { recursive: true, force: true });
    }
  }

  async supervise(replica) {
    this.setClock(replica);
    const options = { layout: LAYOUT, sequenceStart: 'zero' };
    const setup = { driver: this.driver, url: replica.proxy.url, options, lease: LEASE };
    const env = {
      PATH: process.env.PATH,
      LD_PRELOAD: find('libfaketimeMT.so.1'),
      FAKETIME_TIMESTAMP_FILE: replica.clock,
      FAKETIME_CACHE_DURATION: '1',
      FAKETIME_DONT_FAKE_MONOTONIC: '1',
    };
    while (this.running) {
      const script = new URL('replica.js', import.meta.url);
      replica.child = fork(script, [JSON.stringify(setup)], { env, serialization: 'advanced' });
      replica.child.on('message', (runs) => runs.forEach((run) => this.checker.add(...run)));
      const [code] = await once(replica.child, 'exit');
      if (code) this.crashes++;
    }
  }

  setClock({ clock }) {
    const seconds = between(-1500, 1500) / 1000;
    writeFileSync(`${clock}.new`, `${seconds < 0 ? '' : '+'}${seconds}\n`);
    renameSync(`${clock}.new`, clock);
  }

  faultsFor(driver) {
    const later = (undo) => void setTimeout(undo, between(1200, 3500)).unref();
    const link = (mode) => (replica) => {
      replica.proxy.set(mode);
      later(() => replica.proxy.set('open'));
    };
    const onRedis = DRIVERS[driver].needs === 'redis-server';
    return {
      pause({ child }) {
        child.kill('SIGSTOP');
        later(() => child.kill('SIGCONT'));
      },
      snapshot: () =>
        this.restart(onRedis, () => {
          rmSync(this.snapshot, { recursive: true, force: true });
          execFileSync('cp', ['-a', this.server.folder, this.snapshot]);
        }),
      kill: ({ child }) => child.kill('SIGKILL'),
      shutdown: ({ child }) => child.kill('SIGTERM'),
      cut: link('cut'),
      stall: link('stalled'),
      'lost replies': link('deaf'),
      'clock step': (replica) => this.setClock(replica),
      wipe: () => this.onStore(({ wipe }) => wipe()),
      'old snapshot': () =>
        this.restart(false, () => {
          rmSync(this.server.folder, { recursive: true });
          execFileSync('cp', ['-a', this.snapshot, this.server.folder]);
        }),
      ...(onRedis && { failover: () => this.failOver() }),
    };
  }

  async onStore(action, driver = this.driver, server = this.server) {
    const connection = await DRIVERS[driver].connect(server.url);
    await action(connection).finally(connection.close);
  }

  async restart(save, meanwhile) {
    if (save) await this.onStore(({ client }) => client.save(), 'ioredis');
    await this.server.kill();
    meanwhile();
    await this.server.start();
  }

  /** The replica stops following a second before the primary dies, so it has missed writes. */
  async failOver() {
    const next = await startRedis();
    const onNext = (action) => this.onStore(({ client }) => action(client), 'ioredis', next);
    await this.onStore(
      ({ client }) => client.config('SET', 'repl-diskless-sync-delay', 0),
      'ioredis',
    );
    await onNext((client) => client.replicaof('127.0.0.1', this.server.port));
    await sleep(500);
    await onNext((client) => client.replicaof('NO', 'ONE'));
    await sleep(1000);
    await this.server.stop();
    this.server = next;
    for (const { proxy } of this.replicas) proxy.target = next;
  }
}

let issued = 0;
for (const driver of ['ioredis', 'node-redis', 'pg', 'mysql2']) {
  const fleet = new Fleet();
  await fleet.run(driver);
  const { checker, crashes, faults } = fleet;
  console.log(
    `${driver}: ${checker.issued} IDs, ${checker.duplicates} duplicates, ${crashes} crashes`,
  );
  console.log(`  faults: ${JSON.stringify(faults)}`);
  if (checker.duplicates > 0 || crashes > 0) process.exitCode = 1;
  issued += checker.issued;
}
console.log(`${issued} IDs checked, in ${Math.round(process.resourceUsage().maxRSS / 1024)} MB`);
if (issued < LEAST_IDS) {
  console.log(`That is under ${LEAST_IDS}. Give each driver more seconds.`);
  process.exitCode = 1;
}
