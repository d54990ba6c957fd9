import { redisStore } from '../stores/redis-store.js';
import { type Connection, type Driver, ignore, requireDriver } from './driver.js';
import type { LeaseUrl } from './lease-url.js';
import { type Drivers, loadDriver } from './peers.cjs';

export const redisDriver: Driver = (url) => {
  if (!/^\d*$/.test(url.database)) throw url.invalid('End it with a database number, or none.');
  const ioredis = loadDriver('ioredis');
  if (!(ioredis instanceof Error)) return () => throughIoredis(ioredis, url);
  const redis = requireDriver(url, 'redis', 'ioredis or redis');
  return () => throughNodeRedis(redis, url);
};

function throughIoredis({ default: Redis }: Drivers['ioredis'], url: LeaseUrl): Connection {
  const client = new Redis(url.href(), {
    lazyConnect: true,
    retryStrategy: () => null,
    enableReadyCheck: false,
    disconnectTimeout: 0,
  });
  const ready = new Promise((resolve, reject) => {
    // Only the event says why it failed.
    client.on('error', reject).connect().then(resolve, reject);
  });
  return {
    store: ready.then(() => {
      client.stream.unref();
      return redisStore(client);
    }),
    close: () => client.disconnect(),
  };
}

function throughNodeRedis({ createClient }: Drivers['redis'], url: LeaseUrl): Connection {
  const client = createClient({
    url: url.href(),
    // ioredis reads this parameter, and both drivers must reach the same records.
    database: Number(url.params().get('db')),
    socket: { reconnectStrategy: false },
  });
  client.on('error', ignore).unref();
  return {
    store: client.connect().then(() => redisStore(client)),
    close: () => client.disconnect(),
  };
}
