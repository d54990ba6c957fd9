// The drivers that a lease URL can use. Each is loaded only when a URL needs it. This file is
// CommonJS because bundlers take a `require` inside `try` as optional, and Jest allows no `import()`.
/* eslint-disable @typescript-eslint/no-require-imports */
import type * as Ioredis from 'ioredis';
import type * as Mongodb from 'mongodb';
import type * as Mysql from 'mysql2';
import type * as Pg from 'pg';
import type * as Redis from 'redis';

/** @internal */
export interface Drivers {
  ioredis: typeof Ioredis;
  redis: typeof Redis;
  pg: typeof Pg;
  mysql2: typeof Mysql;
  mongodb: typeof Mongodb;
}

/** @internal */
export function loadDriver<Name extends keyof Drivers>(name: Name): Drivers[Name] | Error {
  try {
    // A bundler sees only names that are written out.
    if (name === 'ioredis') return require('ioredis') as Drivers[Name];
    if (name === 'redis') return require('redis') as Drivers[Name];
    if (name === 'pg') return require('pg') as Drivers[Name];
    if (name === 'mysql2') return require('mysql2') as Drivers[Name];
    return require('mongodb') as Drivers[Name];
  } catch (error) {
    return new Error((error as Error).message.split('\n')[0]);
  }
}
