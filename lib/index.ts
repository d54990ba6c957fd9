export type { LeaseState, WorkerSource } from './generator/claim.js';
export type { ClockPolicyName } from './generator/clock-policy.js';
export type { SnowflakeBackfill, SnowflakeBackfillOptions } from './format/backfill.js';
export type { ShardKey, SnowflakeShardOptions } from './format/shard.js';
export type { SnowflakeEncoding } from './format/encoding.js';
export { SnowflakeError, type SnowflakeErrorCode } from './format/error.js';
export type { SnowflakeStatus } from './generator/status.js';
export type { SnowflakeIdInput } from './format/id.js';
export type { SnowflakeParts } from './format/layout.js';
export type { LayoutName, LayoutOptions } from './format/presets.js';
export type { SnowflakeRange } from './format/range.js';
export { type SnowflakeHealth, SnowflakeHealthIndicator } from './nest/health.js';
export {
  SnowflakeModule,
  type SnowflakeModuleAsyncOptions,
  type SnowflakeModuleOptions,
  type SnowflakeOptionsFactory,
} from './nest/module.js';
export { nextSnowflakeId } from './nest/current-generator.js';
export { SnowflakeService } from './nest/service.js';
export { getSnowflakeToken, InjectSnowflake } from './nest/tokens.js';
export type { SnowflakeOptions, WorkerLease } from './options/types.js';
export * from './nest/dtos.js';
