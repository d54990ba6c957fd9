// The real lease protocol and generator on virtual time, with a store and a network that can fail.
import { setImmediate as settle } from 'node:timers/promises';
import { SnowflakeGenerator } from '../../../dist/modules/generator/generator.js';
import { LeaseKeeper } from '../../../dist/modules/worker-id/lease/keeper.js';
import { Placement } from '../../../dist/modules/worker-id/lease/placement.js';
import { readTerms } from '../../../dist/modules/worker-id/lease/lease.js';

export const START_MS = 1_700_000_000_000;

/** A call never blocks, because virtual time would not move meanwhile. */
const SETTINGS = {
  worker: { source: 'lease' },
  namespace: 'default',
  datacenterId: 0,
  sequenceStart: 'zero',
  onClockBackwards: 'borrow-future',
  onSequenceExhausted: 'borrow-future',
  maxWaitMs: 0,
  maxDriftMs: 10_000,
};

/** One server of the store. It remembers each state that it has been in. */
export class Server {
  static runs = 0;
  incarnation = String(++Server.runs);
  generation = undefined;
  offsetMs = 0;
  calls = 0;

  constructor(records = new Map()) {
    this.history = [records];
  }

  get records() {
    return this.history.at(-1);
  }

  set(key, text) {
    this.history.push(new Map(this.records).set(key, text));
  }

  restart() {
    this.incarnation = String(++Server.runs);
  }

  /** Forgets all but its first `states` states. */
  rollBack(states) {
    this.history.length = states;
  }

  read(nowMs) {
    const { incarnation, generation, records } = this;
    return { nowMs: nowMs + this.offsetMs, incarnation, generation, records };
  }

  swap(key, expected, next) {
    if (this.records.get(key) === expected) this.set(key, next);
  }
}

export class World {
  now = START_MS;
  server = new Server();
  nodes = [];
  events = [];

  /** `settings` must have a layout. */
  constructor(settings, lease = {}) {
    this.settings = { ...SETTINGS, ...settings };
    this.lease = lease;
  }

  /** An event of a `node` waits while that node is paused, and is lost when it dies. */
  after(ms, action, node) {
    const event = { at: this.now + ms, action, node };
    let index = this.events.length;
    while (index > 0 && this.events[index - 1].at <= event.at) index--;
    this.events.splice(index, 0, event);
    return () => (event.action = undefined);
  }

  /** Lets `ms` pass, or less if `isDone` says so. An action that starts no promise returns 'settled'. */
  async pass(ms, isDone = () => false) {
    const endMs = this.now + ms;
    await settle();
    while (!isDone() && this.events.at(-1)?.at <= endMs) {
      const { at, action, node } = this.events.pop();
      this.now = at;
      if (!action || node?.dead) continue;
      if (node?.pausedUntil > at) this.after(node.pausedUntil - at, action, node);
      else if (action() !== 'settled') await settle();
    }
    if (!isDone()) this.now = endMs;
  }

  /** Lets time pass until `promise` settles, and says how long that took. */
  async timeOf(promise) {
    const startMs = this.now;
    let isDone = false;
    const result = Promise.resolve(promise).finally(() => (isDone = true));
    result.catch(() => {});
    await this.pass(600_000, () => isDone);
    if (!isDone) throw new Error('It did not settle in ten minutes');
    await result;
    return this.now - startMs;
  }

  /** Carries a call to the store and its reply back. */
  call(node, operation) {
    return new Promise((resolve, reject) => {
      if (node.refusedUntil > this.now) return reject(new Error('ECONNREFUSED'));
      const arrive = () => {
        const result = operation();
        this.carry(node, () => resolve(result), node);
        return 'settled';
      };
      this.carry(node, arrive);
    });
  }

  carry(node, deliver, receiver) {
    if (!(node.cutUntil > this.now)) this.after(node.latencyMs ?? 1, deliver, receiver);
  }

  /** A process that has not booted yet. `fields` set its clock's `skewMs` and its faults. */
  add({ settings, lease, isNamed, ...fields } = {}) {
    const node = { skewMs: 0, lines: [], ...fields };
    const onServer = (operation) =>
      this.call(node, () => {
        const server = node.server ?? this.server;
        server.calls++;
        return operation(server);
      });
    node.store = {
      read: () => onServer((server) => server.read(this.now)),
      swap: (_namespace, ...change) => onServer((server) => server.swap(...change)),
    };
    node.settings = { ...this.settings, ...settings, clock: () => this.now + node.skewMs };
    const terms = readTerms({ label: 'node', ...this.lease, ...lease })(node.settings.layout);
    const keep = (line) => node.lines.push(line);
    const timer = (ms, action) => this.after(ms, action, node);
    const log = { log: keep, warn: keep };
    const placement = new Placement(node.settings.layout, isNamed);
    node.keeper = new LeaseKeeper(
      node.store,
      terms,
      node.settings,
      log,
      timer,
      undefined,
      placement,
    );
    this.nodes.push(node);
    return node;
  }

  async boot(node) {
    node.ids = new SnowflakeGenerator(node.settings, await node.keeper.acquire());
    return node;
  }

  /** A copy of a running process, as from a snapshot. There is none while a renewal is under way. */
  clone(original) {
    const { keeper, skewMs } = original;
    if (keeper.isRenewing || keeper.finalState) return undefined;
    const node = this.add({ skewMs });
    const copy = node.keeper;
    const { latest, earlier } = keeper.windows;
    Object.assign(copy.protocol, { target: structuredClone(keeper.protocol.target) });
    Object.assign(copy.protocol, { hasJoined: true });
    Object.assign(copy.windows, { latest, earlier });
    copy.sequence.startAfter(keeper.sequence.tick, keeper.sequence.clockTick);
    copy.keepRenewing();
    node.ids = new SnowflakeGenerator(node.settings, copy);
    node.sharedWindows = original.sharedWindows = [
      ...(original.sharedWindows ?? []),
      latest,
      earlier,
    ];
    return node;
  }
}
