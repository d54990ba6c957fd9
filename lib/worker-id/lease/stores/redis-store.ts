import type { LeaseStore } from '../store.js';

/** An ioredis client or cluster, a connected node-redis one, or BullMQ's. */
export type RedisClient =
  | { call(command: string, args: string[]): Promise<unknown> }
  | { eval(script: string, options: { keys: string[]; arguments: string[] }): Promise<unknown> }
  | {
      defineCommand(name: string, definition: { numberOfKeys: number; lua: string }): void;
      runCommand(name: string, args: string[]): Promise<unknown>;
    };

/** What the drivers have besides. */
interface Common {
  time(): Promise<unknown>;
  readonly options?: { db?: number; database?: number };
}

// ARGV: whether to read the incarnation, then the fields to read (none for all).
// An ACL may refuse INFO, Dragonfly has no run_id, and ElastiCache Serverless refuses TIME here.
const READ = `
local function info(section, field)
  local text = redis.pcall('INFO', section)
  return type(text) == 'string' and text:match(field .. ':(%w+)')
end
local reply, time = { key = KEYS[1], records = {} }, redis.pcall('TIME')
if time[1] then reply.time = time end
if #ARGV == 1 then
  local all = redis.call('HGETALL', KEYS[1])
  for i = 1, #all, 2 do reply.records[all[i]] = all[i + 1] end
end
for i = 2, #ARGV do reply.records[ARGV[i]] = redis.call('HGET', KEYS[1], ARGV[i]) or nil end
local run = ARGV[1] == 'true' and info('server', 'run_id')
local history = run and info('replication', 'master_replid')
if history then reply.incarnation = run .. '/' .. history end
return cjson.encode(reply)`;

// ARGV: the field, the value that it must hold ('' for none), the new value.
const SWAP = `
if (redis.call('HGET', KEYS[1], ARGV[1]) or '') == ARGV[2] then
  redis.call('HSET', KEYS[1], ARGV[1], ARGV[3])
end`;

type Time = [seconds: string, microseconds: string];

interface Reply {
  /** As the server saw it, with the client's `keyPrefix`. */
  key: string;
  time?: Time;
  incarnation?: string;
  records: Record<string, string>;
}

/** One key for each namespace: it lives on one cluster node, and is kept or evicted whole. */
const keyOf = (namespace: string): string => `snowflake-id:leases:${namespace}`;

export function redisStore(client: RedisClient, readsIncarnation = true): LeaseStore {
  const common = client as RedisClient & Common;
  const database = common.options?.db ?? common.options?.database ?? 0;
  const read = script(client, 'snowflakeLeaseRead', READ);
  const swap = script(client, 'snowflakeLeaseSwap', SWAP);
  return {
    name: 'Redis',
    async read(namespace, keys = []) {
      const text = await read(keyOf(namespace), [String(readsIncarnation), ...keys]);
      const reply = JSON.parse(String(text)) as Reply;
      const [seconds, microseconds] = reply.time ?? ((await common.time()) as Time);
      return {
        nowMs: Number(seconds) * 1000 + Math.floor(Number(microseconds) / 1000),
        incarnation: reply.incarnation,
        location: `key ${reply.key} in database ${database}`,
        records: new Map(Object.entries(reply.records)),
      };
    },
    async swap(namespace, key, expected, next) {
      await swap(keyOf(namespace), [key, expected ?? '', next]);
    },
  };
}

function script(
  client: RedisClient,
  name: string,
  lua: string,
): (key: string, args: string[]) => Promise<unknown> {
  if ('call' in client) return (key, args) => client.call('eval', [lua, '1', key, ...args]);
  if ('runCommand' in client) {
    client.defineCommand(name, { numberOfKeys: 1, lua });
    return (key, args) => client.runCommand(name, [key, ...args]);
  }
  return (key, args) => client.eval(lua, { keys: [key], arguments: args });
}
