// The `/core` entry point: all that works without Nest.
export type { LeaseState, WorkerSource } from './generator/claim.js';
export type { ClockPolicyName } from './generator/clock-policy.js';
export type { SnowflakeCodec } from './generator/codec.js';
export type { SnowflakeBackfill, SnowflakeBackfillOptions } from './format/backfill.js';
export type { ShardKey, SnowflakeShardOptions } from './format/shard.js';
export type { SnowflakeEncoding } from './format/encoding.js';
export { SnowflakeError, type SnowflakeErrorCode } from './format/error.js';
export type { SnowflakeGenerator } from './generator/generator.js';
export type { SnowflakeStatus } from './generator/status.js';
export type { SnowflakeIdInput } from './format/id.js';
export type { SnowflakeParts } from './format/layout.js';
export type { LayoutName, LayoutOptions } from './format/presets.js';
export type { SnowflakeRange } from './format/range.js';
export { createCodec, createGenerator } from './worker-id/create.js';
export type { SnowflakeCodecOptions, SnowflakeOptions, WorkerLease } from './options/types.js';
export { createLease, type LeaseOptions } from './worker-id/lease/lease.js';
export type { LeaseSnapshot, LeaseStore } from './worker-id/lease/store.js';
