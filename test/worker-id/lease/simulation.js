// Random schedules of faults, with a check that no ID comes twice.
// Usage: node simulation.js [schedules for each set-up] [set-ups]
import { Layout } from '../../../dist/modules/format/layout.js';
import { Server, World } from './world.js';

const RUN_MS = 5000;
const HOUR_MS = 3_600_000;
const LEASE = { ttlMs: 1000, graceMs: 3000 };
/** Two slots and four IDs a tick, so that holders crowd each other and windows run out. */
const FIELDS = { timestampBits: 41, workerBits: 1, sequenceBits: 2, timeUnitMs: 50 };

/** A linear congruential generator (Numerical Recipes), of which only the high bits are used. */
function seeded(seed) {
  let state = Math.imul(seed, 0x9e3779b1);
  return () => (state = (Math.imul(state, 1664525) + 1013904223) >>> 0) / 2 ** 32;
}

const between = (min, max) => min + Math.floor(Math.random() * (max - min));
const pick = (list) => list[between(0, list.length)];
const spell = (world) => world.now + between(100, 3000);

const FAULTS = {
  pause: (world, node) => (node.pausedUntil = spell(world)),
  cut: (world, node) => (node.cutUntil = spell(world)),
  flaky: (world, node) => (node.flakyUntil = spell(world)),
  kill: (_world, node) => (node.dead = true),
  shutdown: (_world, node) => node.ids && !node.keeper.finalState && node.keeper.release(true),
  hostClock: (_world, node) => (node.skewMs += between(-1500, 1500)),
  storeClock({ server }) {
    server.offsetMs = pick([0, 0, between(-2000, 0), between(0, 2000), HOUR_MS, -HOUR_MS]);
  },
  wipe: ({ server }) => server.history.push(new Map()),
  rollBack({ server }) {
    server.rollBack(between(1, server.history.length + 1));
    server.restart();
  },
  failOverToAnotherClock(world) {
    FAULTS.rollBack(world);
    FAULTS.storeClock(world);
  },
  /** Unlike a rollback, this can bring back records that an earlier loss took. */
  restore({ server }) {
    server.history.push(pick(server.history));
    server.generation = String(server.history.length + Math.random());
  },
  /** Running holders stay on the old primary for a while, and newcomers go to the new one. */
  twoPrimaries(world) {
    if (world.nodes.some((node) => node.server)) return;
    for (const node of world.nodes) if (node.ids) node.server = world.server;
    world.server = new Server(world.server.records);
    world.after(between(100, 3000), () => world.nodes.forEach((node) => delete node.server));
  },
  clone(world, node) {
    const clone = node.ids && !node.dead && world.clone(node);
    if (!clone) return;
    world.setup.sabotageClone?.(clone.keeper, node.keeper);
    world.issue(clone);
  },
};

class Schedule extends World {
  seen = new Set();
  duplicates = 0;
  inversions = 0;

  constructor(setup) {
    const layout = new Layout('custom', { ...FIELDS, ...setup.layout }, 0);
    super({ layout, maxDriftMs: 2000 }, { ...LEASE, ...setup.lease });
    this.setup = setup;
    setup.prepare?.(this.server);
  }

  run() {
    for (let count = 0; count < 3; count++) this.after(between(0, 300), () => this.join());
    for (let count = between(4, 14); count > 0; count--) {
      this.after(between(300, RUN_MS), () => {
        FAULTS[pick(this.setup.faults)](this, pick(this.nodes));
        if (Math.random() < 0.5) this.join();
      });
    }
    return this.pass(RUN_MS);
  }

  /** On a flaky link, a message may be lost or late, and a call may arrive twice. */
  carry(node, deliver, receiver) {
    const isUnlucky = () => node.flakyUntil > this.now && Math.random() < 0.25;
    if (!(node.cutUntil > this.now || isUnlucky())) {
      this.after(between(1, isUnlucky() ? 2500 : 15), deliver, receiver);
    }
    if (!receiver && isUnlucky()) this.after(between(1, 2500), deliver);
  }

  join() {
    const node = this.add({
      skewMs: this.setup.faults.includes('hostClock') ? between(-300, 300) : 0,
      isNamed: this.setup.hasNamed && Math.random() < 0.7,
    });
    this.setup.sabotage?.(node.keeper);
    this.boot(node).then(() => this.issue(node), expected);
  }

  issue(node) {
    let pauseMs = between(10, 120);
    try {
      for (let count = Math.random() < 0.05 ? 60 : 1; count > 0; count--) this.check(node);
    } catch (error) {
      expected(error);
      pauseMs *= 4;
      // As a request would, which makes the keeper hurry and send calls again.
      void node.keeper.pendingRenewal();
    }
    this.after(pauseMs, () => this.issue(node), node);
    return 'settled';
  }

  check(node) {
    const id = node.ids.nextBigInt();
    if (id <= node.last) this.inversions++;
    node.last = id;
    if (node.sharedWindows && this.isShared(node, node.ids.parse(id))) return;
    if (this.seen.has(id)) this.duplicates++;
    this.seen.add(id);
  }

  /** Clones share the windows that they were copied with. The guarantee starts after those. */
  isShared({ sharedWindows }, { workerId, timestamp }) {
    const tick = this.settings.layout.tickAt(timestamp);
    return sharedWindows.some(
      (window) =>
        window.workerId === workerId && tick >= window.firstTick && tick <= window.lastTick,
    );
  }
}

function expected(error) {
  if (error.name !== 'SnowflakeError') throw error;
}

const PROCESS = ['pause', 'cut', 'flaky', 'kill', 'shutdown'];
const LOSSES = ['wipe', 'rollBack', 'restore'];

/** All but `durable` use the default options, with the lease period scaled down to a second. */
const SETUPS = {
  durable: { faults: [...PROCESS, 'hostClock'], lease: { durable: true } },
  'lost-writes': { faults: [...PROCESS, 'hostClock', ...LOSSES] },
  'no-incarnation': {
    faults: [...PROCESS, 'hostClock', 'rollBack', 'rollBack'],
    prepare: (server) => Object.assign(server, { incarnation: undefined, restart() {} }),
  },
  'two-primaries': {
    faults: [...PROCESS, 'hostClock', 'twoPrimaries', 'twoPrimaries'],
    layout: { workerBits: 5 },
  },
  clones: { faults: [...PROCESS, 'hostClock', 'clone', 'clone', ...LOSSES] },
  named: { faults: [...PROCESS, 'hostClock', ...LOSSES], hasNamed: true },
  'store-clock': { faults: [...PROCESS, 'storeClock', 'failOverToAnotherClock', ...LOSSES] },
};

/** Each takes one guard away, to show that the run would notice. */
const SABOTAGED = {
  'without-window-check': {
    ...SETUPS.durable,
    sabotage: ({ sequence }) => (sequence.requireInside = () => {}),
  },
  'without-floor': { ...SETUPS['lost-writes'], lease: { durable: true } },
  'without-own-floor': {
    ...SETUPS['no-incarnation'],
    sabotage: ({ protocol }) => (protocol.ownFloor = () => 0),
  },
  'without-long-free-slots': {
    ...SETUPS['two-primaries'],
    sabotage({ protocol }) {
      const { choose } = protocol;
      const unaged = (snapshot, workerId) => {
        const text = snapshot.records.get(String(workerId));
        return text && JSON.parse(text).untilMs > snapshot.nowMs ? [[String(workerId), text]] : [];
      };
      protocol.choose = (snapshot) => {
        const records = new Map([...Array(32).keys()].flatMap((id) => unaged(snapshot, id)));
        return choose.call(protocol, { ...snapshot, records });
      };
    },
  },
  'without-own-tokens': {
    ...SETUPS.clones,
    sabotageClone: (clone, original) => (clone.protocol.target = original.protocol.target),
  },
  'without-host-clock': {
    ...SETUPS['store-clock'],
    sabotage: ({ protocol }) => (protocol.floor.after = ({ nowMs }) => nowMs + LEASE.ttlMs),
  },
};

/** Runs the schedules of seeds 1 to `schedules`. */
async function simulate(schedules, setup) {
  const total = { issued: 0, inversions: 0, seedsWithDuplicates: [] };
  for (let seed = 1; seed <= schedules; seed++) {
    Math.random = seeded(seed);
    const schedule = new Schedule(setup);
    await schedule.run();
    total.issued += schedule.seen.size;
    total.inversions += schedule.inversions;
    if (schedule.duplicates > 0) total.seedsWithDuplicates.push(seed);
  }
  return total;
}

const [schedules = 20_000, ...names] = process.argv.slice(2);
for (const name of names.length > 0 ? names : Object.keys(SETUPS)) {
  const result = await simulate(Number(schedules), SETUPS[name] ?? SABOTAGED[name]);
  console.log(JSON.stringify({ name, schedules: Number(schedules), ...result }));
  if (result.seedsWithDuplicates.length > 0 || result.inversions > 0) process.exitCode = 1;
}
