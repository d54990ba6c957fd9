import { createLease, type LeaseOptions, requireMethod } from '../lease.js';
import type { LeaseStore } from '../store.js';
import type { WorkerLease } from '../../../options/types.js';

export type { LeaseOptions };

/** An ioredis client or cluster, or a connected node-redis one. */
export type RedisClient =
  | { call(command: string, args: string[]): Promise<unknown> }
  | { eval(script: string, options: { keys: string[]; arguments: string[] }): Promise<unknown> };

// ARGV: whether to read the incarnation, then the fields to read (none for all).
const READ = `
local records, time, incarnation = {}, redis.call('TIME'), ''
if #ARGV == 1 then
  local all = redis.call('HGETALL', KEYS[1])
  for i = 1, #all, 2 do records[all[i]] = all[i + 1] end
end
for i = 2, #ARGV do records[ARGV[i]] = redis.call('HGET', KEYS[1], ARGV[i]) or nil end
if ARGV[1] == 'true' then
  incarnation = redis.call('INFO', 'server'):match('run_id:(%w+)') .. '/' ..
    redis.call('INFO', 'replication'):match('master_replid:(%w+)')
end
return cjson.encode({ time = time, incarnation = incarnation, records = records })`;

// ARGV: the field, the value that it must hold ('' for none), the new value.
const SWAP = `
if (redis.call('HGET', KEYS[1], ARGV[1]) or '') == ARGV[2] then
  redis.call('HSET', KEYS[1], ARGV[1], ARGV[3])
end`;

interface Reply {
  time: [seconds: string, microseconds: string];
  incarnation: string;
  records: Record<string, string>;
}

/**
 * Leases the worker ID from Redis, through your own client, which stays yours to close.
 * @example
 * SnowflakeModule.forRoot({ workerId: redisLease(new Redis(process.env.REDIS_URL)) })
 */
export function redisLease(client: RedisClient, options: LeaseOptions = {}): WorkerLease {
  requireMethod(client, 'eval', 'an ioredis or node-redis client');
  return createLease({ name: 'Redis', ...redisStore(client, options.durable === true) }, options);
}

function redisStore(client: RedisClient, durable: boolean): LeaseStore {
  // One key a namespace: it lives on one cluster node, and is kept or evicted whole.
  const run = (script: string, namespace: string, args: string[]): Promise<unknown> => {
    const key = `snowflake-id:leases:${namespace}`;
    return 'call' in client
      ? client.call('eval', [script, '1', key, ...args])
      : client.eval(script, { keys: [key], arguments: args });
  };
  return {
    async read(namespace, keys = []) {
      const reply = await run(READ, namespace, [String(!durable), ...keys]);
      const { time, incarnation, records } = JSON.parse(String(reply)) as Reply;
      const nowMs = Number(time[0]) * 1000 + Math.floor(Number(time[1]) / 1000);
      return { nowMs, incarnation, records: new Map(Object.entries(records)) };
    },
    async swap(namespace, key, expected, next) {
      await run(SWAP, namespace, [key, expected ?? '', next]);
    },
  };
}
