// The real lease protocol and generator, on virtual time, against a store and a network that fail.
// Usage: node simulation.js [schedules for each set-up] [set-ups]
import { setImmediate as settle } from 'node:timers/promises';
import { SnowflakeGenerator } from '../../../dist/esm/generator/generator.js';
import { Layout } from '../../../dist/esm/format/layout.js';
import { Holder } from '../../../dist/esm/worker-id/lease/keeper.js';

const START_MS = 1_700_000_000_000;
const RUN_MS = 5000;
const TERMS = { storeName: 'store', ttlMs: 1000, graceMs: 3000 };
/** Two slots and four IDs a tick, so that holders crowd each other and windows run out. */
const FIELDS = { timestampBits: 41, workerBits: 1, sequenceBits: 2, timeUnitMs: 50 };
const SETTINGS = {
  layout: new Layout('custom', FIELDS, 0),
  worker: { source: 'lease' },
  namespace: 'default',
  datacenterId: 0,
  sequenceStart: 'zero',
  onClockBackwards: 'borrow-future',
  onSequenceExhausted: 'borrow-future',
  maxWaitMs: 0,
  maxDriftMs: 2000,
};
const SILENT = { log() {}, warn() {} };

/** A linear congruential generator (Numerical Recipes), of which only the high bits are used. */
function seeded(seed) {
  let state = Math.imul(seed, 0x9e3779b1);
  return () => (state = (Math.imul(state, 1664525) + 1013904223) >>> 0) / 2 ** 32;
}

class World {
  now = START_MS;
  events = [];
  records = new Map();
  snapshot = new Map();
  incarnation = 0;
  nodes = [];
  seen = new Set();
  duplicates = 0;
  inversions = 0;

  constructor(random, { durable, forgets, sabotage }) {
    Object.assign(this, { random, durable, forgets, sabotage });
  }

  between = (min, max) => min + Math.floor(this.random() * (max - min));
  pick = (list) => list[this.between(0, list.length)];

  /** An event of a `node` waits while that node is paused, and is lost when it dies. */
  after(ms, action, node) {
    const event = { at: this.now + ms, action, node };
    let index = this.events.length;
    while (index > 0 && this.events[index - 1].at <= event.at) index--;
    this.events.splice(index, 0, event);
    return () => (event.action = undefined);
  }

  async run() {
    for (let count = 0; count < 3; count++) this.after(this.between(0, 300), () => this.join());
    for (let count = this.between(4, 14); count > 0; count--) {
      this.after(this.between(300, RUN_MS), () => this.fault());
    }
    while (this.events.length > 0 && this.now < START_MS + RUN_MS) {
      const { at, action, node } = this.events.pop();
      this.now = at;
      if (!action || node?.dead) continue;
      if (node?.pausedUntil > at) this.after(node.pausedUntil - at, action, node);
      else if (action() !== 'settled') await settle();
    }
  }

  fault() {
    const node = this.pick(this.nodes);
    const until = this.now + this.between(100, 3000);
    const faults = [
      () => (node.pausedUntil = until),
      () => (node.cutUntil = until),
      () => (node.flakyUntil = until),
      () => (node.skewMs += this.between(-1500, 1500)),
      () => (node.dead = true),
      () => node.ids?.close(),
    ];
    const losses = [
      () => this.records.clear(),
      () => (this.snapshot = new Map(this.records)),
      () =>
        Object.assign(this, { records: new Map(this.snapshot), incarnation: this.incarnation + 1 }),
    ];
    this.pick(this.forgets ? [...faults, ...losses] : faults)();
    if (this.random() < 0.5) this.join();
  }

  /** Carries a call to the store and its reply back. Either may be lost or late, and a call repeated. */
  call(node, operation) {
    return new Promise((resolve) => {
      const unlucky = () => node.flakyUntil > this.now && this.random() < 0.25;
      const lost = () => node.cutUntil > this.now || unlucky();
      const latency = () => this.between(1, unlucky() ? 2500 : 15);
      const arrive = () => {
        const result = operation();
        if (!lost()) this.after(latency(), () => resolve(result), node);
        return 'settled';
      };
      if (!lost()) this.after(latency(), arrive);
      if (unlucky()) this.after(this.between(1, 2500), arrive);
    });
  }

  join() {
    const node = { skewMs: this.between(-300, 300), last: -1n };
    this.nodes.push(node);
    const store = {
      read: () =>
        this.call(node, () => ({
          nowMs: this.now,
          incarnation: String(this.incarnation),
          records: new Map(this.records),
        })),
      swap: (_namespace, key, expected, next) =>
        this.call(node, () => this.records.get(key) === expected && this.records.set(key, next)),
    };
    const settings = { ...SETTINGS, clock: () => this.now + node.skewMs };
    const timer = (ms, action) => this.after(ms, action, node);
    const holder = new Holder(store, { ...TERMS, durable: this.durable }, settings, SILENT, timer);
    this.sabotage?.(holder);
    holder.acquire().then(
      () => this.issue(Object.assign(node, { ids: new SnowflakeGenerator(settings, holder) })),
      (error) => this.expected(error),
    );
  }

  issue(node) {
    let pauseMs = this.between(10, 120);
    try {
      for (let count = this.random() < 0.05 ? 60 : 1; count > 0; count--) {
        const id = node.ids.nextBigInt();
        if (this.seen.has(id)) this.duplicates++;
        if (id <= node.last) this.inversions++;
        this.seen.add((node.last = id));
      }
    } catch (error) {
      this.expected(error);
      pauseMs *= 4;
    }
    this.after(pauseMs, () => this.issue(node), node);
    return 'settled';
  }

  expected(error) {
    if (error.name !== 'SnowflakeError') throw error;
  }
}

/**
 * Runs the schedules of seeds 1 to `schedules`. `forgets` adds wipes and old snapshots, and
 * `sabotage` may break each holder, to show that the run would notice.
 */
async function simulate(schedules, setup) {
  const total = { issued: 0, inversions: 0, seedsWithDuplicates: [] };
  for (let seed = 1; seed <= schedules; seed++) {
    const world = new World((Math.random = seeded(seed)), setup);
    await world.run();
    total.issued += world.seen.size;
    total.inversions += world.inversions;
    if (world.duplicates > 0) total.seedsWithDuplicates.push(seed);
  }
  return total;
}

const SETUPS = {
  durable: { durable: true, forgets: false },
  forgetful: { durable: false, forgets: true },
  'without-window-check': {
    durable: true,
    forgets: false,
    sabotage({ sequence }) {
      sequence.tickIn = (_window, clockTick) => Math.max(clockTick, sequence.openTick);
    },
  },
  'without-floor': { durable: true, forgets: true },
};

const [schedules = 50_000, ...names] = process.argv.slice(2);
for (const name of names.length > 0 ? names : ['durable', 'forgetful']) {
  const result = await simulate(Number(schedules), SETUPS[name]);
  console.log(JSON.stringify({ name, schedules: Number(schedules), ...result }));
  if (result.seedsWithDuplicates.length > 0 || result.inversions > 0) process.exitCode = 1;
}
