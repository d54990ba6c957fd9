// The `/typeorm` entry point.
export { typeormLease } from '../worker-id/lease/stores/typeorm.js';
export { SnowflakeColumn, SnowflakePrimaryColumn } from './typeorm/columns.js';
export type { SnowflakeColumnOptions, SnowflakePrimaryColumnOptions } from './typeorm/columns.js';
export { SnowflakeSubscriber } from './typeorm/subscriber.js';
