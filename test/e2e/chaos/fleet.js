import { fork } from 'node:child_process';
import { once } from 'node:events';
import { mkdtempSync, renameSync, rmSync, writeFileSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { setTimeout as sleep } from 'node:timers/promises';
import { find } from '../../support/servers.js';
import { Checker } from './checker.js';

export const between = (min, max) => min + Math.floor(Math.random() * (max - min));
const pick = (list) => list[between(0, list.length)];

/** Ends a fault after a spell that may be shorter or longer than the lease. */
export const later = (undo, ttlMs) => void setTimeout(undo, between(1200, 2500 + ttlMs)).unref();

/** Real processes that issue IDs without rest, and are started again whenever they end. */
export class Fleet {
  running = true;
  crashes = 0;
  counts = {};
  folder = mkdtempSync(join(tmpdir(), 'snowflake-chaos-'));

  /** `replicas` each have the `store` that replica.js connects to. */
  constructor(replicas, { seconds, workerBits, lease }) {
    Object.assign(this, { replicas, seconds, lease, ttlMs: lease.ttlMs ?? 10_000 });
    // With a zero start, any sharing of a tick repeats an ID at once.
    const layout = { timestampBits: 41, workerBits, sequenceBits: 13 - workerBits };
    this.options = { layout, sequenceStart: 'zero' };
    this.checker = new Checker(Date.now() - 30_000, (seconds + 120) * 1000);
  }

  /** Inflicts each fault once, and then goes on at random. */
  async run(storeFaults) {
    const supervisors = this.replicas.map((replica) => this.supervise(replica));
    try {
      const faults = Object.entries({ ...storeFaults, ...this.processFaults() });
      const endMs = Date.now() + this.seconds * 1000;
      for (let n = 0; n < faults.length || Date.now() < endMs; n++) {
        await sleep(between(300, 1500 + this.ttlMs / 5));
        const [name, inflict] = faults[n] ?? pick(faults);
        this.counts[name] = (this.counts[name] ?? 0) + 1;
        await inflict(pick(this.replicas));
      }
    } finally {
      this.running = false;
      for (const { child } of this.replicas) child.kill('SIGKILL');
      await Promise.all(supervisors);
      rmSync(this.folder, { recursive: true });
    }
  }

  processFaults() {
    return {
      pause: ({ child }) => {
        child.kill('SIGSTOP');
        later(() => child.kill('SIGCONT'), this.ttlMs);
      },
      kill: ({ child }) => child.kill('SIGKILL'),
      shutdown: ({ child }) => child.kill('SIGTERM'),
      'clock step': (replica) => this.setClock(replica),
    };
  }

  async supervise(replica) {
    replica.clock = join(this.folder, `clock-${this.replicas.indexOf(replica)}`);
    this.setClock(replica);
    const setup = { ...replica.store, options: this.options, lease: this.lease };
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
      replica.child.on('message', (runs) => {
        replica.issuing = replica.child;
        for (const run of runs) this.checker.add(...run);
      });
      const [code] = await once(replica.child, 'exit');
      if (code) this.crashes++;
    }
  }

  async allStarted() {
    while (this.replicas.some(({ child, issuing }) => child !== issuing)) await sleep(50);
  }

  setClock({ clock }) {
    const seconds = between(-1500, 1500) / 1000;
    writeFileSync(`${clock}.new`, `${seconds < 0 ? '' : '+'}${seconds}\n`);
    renameSync(`${clock}.new`, clock);
  }
}
