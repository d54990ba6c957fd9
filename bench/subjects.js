// What is timed: this library as an app gets it, and its peers as their READMEs set them up.
import { createRequire } from 'node:module';

const require = createRequire(import.meta.url);
const EPOCH = 1288834974657;

/** `SnowflakeService` out of a Nest app, with every guard on. */
export async function service(options = {}, build = 'esm') {
  const { NestFactory } = await import('@nestjs/core');
  const { SnowflakeModule, SnowflakeService } =
    build === 'esm' ? await import('nestjs-snowflake-id') : require('../dist/cjs/index.js');
  const module = SnowflakeModule.forRoot(options);
  return (await NestFactory.createApplicationContext(module, { logger: false })).get(
    SnowflakeService,
  );
}

/** The real lease protocol over a store in memory, so that the benchmark needs no server. */
export async function memoryLease(options = {}) {
  const { createLease } = await import('nestjs-snowflake-id/core');
  const records = new Map();
  const store = {
    read: async () => ({ nowMs: Date.now(), incarnation: 'one', records: new Map(records) }),
    swap: async (_namespace, key, expected, next) => {
      if (records.get(key) === expected) records.set(key, next);
    },
  };
  return createLease(store, { durable: true, ...options });
}

export const sapphire = () => new (require('@sapphire/snowflake').Snowflake)(EPOCH);

/** Each gives a function that returns a new ID as a bigint. */
export const PEERS = {
  '@sapphire/snowflake'() {
    const ids = sapphire();
    return () => ids.generate();
  },
  'snowflake-uuid'() {
    const ids = new (require('snowflake-uuid').Worker)(1, 1, { epoch: EPOCH });
    return () => ids.nextId();
  },
  'nodejs-snowflake'() {
    const ids = new (require('nodejs-snowflake').Snowflake)({
      custom_epoch: EPOCH,
      instance_id: 1,
    });
    return () => ids.getUniqueID();
  },
  'flake-idgen'() {
    const ids = new (require('flake-idgen'))({ id: 1, epoch: EPOCH });
    return () => ids.next().readBigUInt64BE();
  },
};

export const nocobase = () => new (require('@nocobase/snowflake-id').Snowflake)({ workerId: 1 });
export const tsid = () => require('tsid-ts').TSID;
export const sqids = () => new (require('sqids').default)();
