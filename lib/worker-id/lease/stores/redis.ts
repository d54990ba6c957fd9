// The `/redis` entry point.
import type { WorkerLease } from '../../../options/types.js';
import { createLease, type LeaseOptions } from '../lease.js';
import { hasMethods, isWrapper, wrongClient } from './client.js';
import { type RedisClient, redisStore } from './redis-store.js';

export type { LeaseOptions, RedisClient };

/**
 * Leases the worker ID from Redis, through your own client, which stays yours to close.
 * @example
 * SnowflakeModule.forRoot({ workerId: redisLease(new Redis(process.env.REDIS_URL)) })
 */
export function redisLease(client: RedisClient, options: LeaseOptions = {}): WorkerLease {
  // Other clients, such as @upstash/redis, have an `eval` that takes other arguments.
  const isDriver =
    hasMethods(client, 'eval', 'sendCommand') || hasMethods(client, 'defineCommand', 'runCommand');
  if (!isDriver && !isWrapper(client, 'call') && !isWrapper(client, 'eval')) {
    throw wrongClient(
      client,
      'Pass an ioredis, node-redis or BullMQ client, or set leaseUrl instead.',
    );
  }
  // A durable store is trusted, so it is not asked for INFO.
  return createLease(redisStore(client, options?.durable !== true), options);
}
