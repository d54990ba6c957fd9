import { strictEqual, throws } from 'node:assert';
import { SnowflakeError } from 'nestjs-snowflake-id';
import { createCodec } from 'nestjs-snowflake-id/core';
import { mysqlLease } from 'nestjs-snowflake-id/mysql';
import { postgresLease } from 'nestjs-snowflake-id/postgres';
import { redisLease } from 'nestjs-snowflake-id/redis';
import { SnowflakeTestClock } from 'nestjs-snowflake-id/testing';
import type { Feature } from '../feature.js';

/** The subpaths that need no optional peer. The expected errors show that none is typed `any`. */
export const feature: Feature = {
  check() {
    strictEqual(createCodec({ layout: 'discord' }).parse('175928847299117063').sequence, 7);
    // @ts-expect-error: not an option
    throws(() => createCodec({ epcoh: 0 }), SnowflakeError);
    // @ts-expect-error: not a time
    throws(() => new SnowflakeTestClock().set(true), SnowflakeError);
    // @ts-expect-error: not a client
    throws(() => redisLease(7), SnowflakeError);
    // @ts-expect-error: not a pool
    throws(() => postgresLease(7), SnowflakeError);
    // @ts-expect-error: not a pool
    throws(() => mysqlLease(7), SnowflakeError);
  },
};
