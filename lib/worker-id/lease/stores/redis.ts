// The `/redis` entry point.
import type { WorkerLease } from '../../../options/types.js';
import { createLease, type LeaseOptions } from '../lease.js';
import { hasMethods, isWrapper, wrongClient } from './client.js';
import { type RedisCommands, redisStore } from './redis-store.js';

export type { LeaseOptions };

/** An ioredis client or cluster, or a connected node-redis one. */
export type RedisClient =
  | { call(command: string, args: string[]): Promise<unknown> }
  | { eval(script: string, options: { keys: string[]; arguments: string[] }): Promise<unknown> };

/** What both drivers have besides. */
interface Common {
  time(): Promise<unknown>;
  readonly options?: { db?: number; database?: number };
}

/**
 * Leases the worker ID from Redis, through your own client, which stays yours to close.
 * @example
 * SnowflakeModule.forRoot({ workerId: redisLease(new Redis(process.env.REDIS_URL)) })
 */
export function redisLease(client: RedisClient, options: LeaseOptions = {}): WorkerLease {
  // A durable store is trusted, so it needs no right to run INFO.
  const store = redisStore(commandsOf(client), options?.durable !== true);
  return createLease(store, options);
}

function commandsOf(client: RedisClient): RedisCommands {
  // Other clients, such as @upstash/redis, have an `eval` that takes other arguments.
  const isDriver = hasMethods(client, 'eval', 'sendCommand');
  if (!isDriver && !isWrapper(client, 'call') && !isWrapper(client, 'eval')) {
    throw wrongClient(client, 'Pass an ioredis or node-redis client, or set leaseUrl instead.');
  }
  const common = client as RedisClient & Common;
  const database = common.options?.db ?? common.options?.database ?? 0;
  if ('call' in client) {
    return {
      evaluate: (script, key, args) => client.call('eval', [script, '1', key, ...args]),
      time: () => client.call('time', []),
      database,
    };
  }
  return {
    evaluate: (script, key, args) => client.eval(script, { keys: [key], arguments: args }),
    time: () => common.time(),
    database,
  };
}
