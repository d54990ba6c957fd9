import type { LeaseStore } from '../store.js';
import { MongoStore } from '../stores/mongo-store.js';
import { DEFAULT_TABLE } from '../stores/table.js';
import { type Driver, requireDriver } from './driver.js';

export const mongoDriver: Driver = (url, readOnly) => {
  const { MongoClient } = requireDriver(url, 'mongodb');
  // Closing a client does not end a handshake, so the two timeouts must end at about one time.
  const timeouts = { serverSelectionTimeoutMS: 4800, connectTimeoutMS: 5000 };
  const options = { minPoolSize: 0, maxPoolSize: 1, ...timeouts };
  return () => {
    const client = new MongoClient(url.href(), options);
    const ready = client.connect().then((): LeaseStore => {
      const store = new MongoStore(client.db(), DEFAULT_TABLE, !readOnly);
      return {
        read: (...args) => store.read(...args).finally(() => unrefAll(client)),
        swap: (...args) => store.swap(...args),
      };
    });
    return { store: ready, close: () => client.close() };
  };
};

/** The fields that lead from a client to its sockets and timers. Older drivers use symbols. */
const FIELDS = new Set(
  [
    ['topology', 's', 'srvPoller', '_timeout', 'servers'],
    ['pool', 'connections', 'minPoolSizeTimer'],
    ['monitor', 'rttPinger', 'monitorId', 'timerId', 'connection', 'socket', 'stream'],
  ].flat(),
);

/**
 * Lets the process exit while the client is open. The driver has no option for that, so this looks
 * inside it. Its monitors keep starting timers, and the read of each renewal catches those.
 */
function unrefAll(client: object): void {
  const found = new Set<unknown>([client]);
  for (const value of found) {
    const node = Object(value) as Record<string | symbol, unknown>;
    if (typeof node.unref === 'function') {
      (node as { unref(): void }).unref();
    } else if (Symbol.iterator in node) {
      for (const item of value as Iterable<unknown>) if (typeof item === 'object') found.add(item);
    } else {
      for (const key of Reflect.ownKeys(node)) {
        if (FIELDS.has(typeof key === 'symbol' ? key.description! : key)) found.add(node[key]);
      }
    }
  }
}
