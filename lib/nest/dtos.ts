// The public names for stamping and validation.
export {
  KeepIds,
  type KeepIdsOptions,
  StampIds,
  type StampIdsOptions,
} from './stamping/decorators.js';
export { SnowflakeInterceptor } from './stamping/interceptor.js';
export { SnowflakeId, type SnowflakeIdOptions } from './stamping/marker.js';
export { IsSnowflakeId, type IsSnowflakeIdOptions } from './validation/is-snowflake-id.js';
export { type ParseSnowflakeOptions, ParseSnowflakePipe } from './validation/pipe.js';
export {
  type SnowflakeIdSchema,
  snowflakeIdSchema,
  type SnowflakeIdSchemaOptions,
} from './validation/schema.js';
