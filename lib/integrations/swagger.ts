// `@SnowflakeId()` and `@IsSnowflakeId()` document their own fields. These cover the other IDs.
import { ApiParam, ApiProperty, type ApiPropertyOptions } from '@nestjs/swagger';
import { EXAMPLE_ID, ID_SCHEMA } from '../nest/validation/check.js';

/**
 * `@ApiProperty()` for an ID: a string with a pattern.
 * @example
 * class OrderView {
 *   @ApiSnowflakeProperty({ description: 'Who ordered' }) customerId!: string;
 * }
 */
export function ApiSnowflakeProperty(options: ApiPropertyOptions = {}): PropertyDecorator {
  const example = options.isArray ? [EXAMPLE_ID] : EXAMPLE_ID;
  // Swagger UI would send the example of an optional query parameter.
  return ApiProperty({ ...ID_SCHEMA, ...(options.required !== false && { example }), ...options });
}

/**
 * `@ApiParam()` for an ID in a route's path.
 * @param name @default 'id'
 * @example
 * @Get(':id')
 * @ApiSnowflakeParam()
 * find(@Param('id', ParseSnowflakePipe) id: string) {}
 */
export function ApiSnowflakeParam(
  name = 'id',
  description?: string,
): MethodDecorator & ClassDecorator {
  return ApiParam({ name, description, schema: { ...ID_SCHEMA, example: EXAMPLE_ID } });
}
