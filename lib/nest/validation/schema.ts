import { OptionBag } from '../../options/setting.js';
import { BIGINT_BITS, ID_SCHEMA, ID_TYPES, inputFault, readInput } from './check.js';

/** The options of {@link snowflakeIdSchema}. */
export interface SnowflakeIdSchemaOptions<Type extends 'string' | 'bigint' = 'string' | 'bigint'> {
  /**
   * What a valid ID becomes.
   * @default 'string'
   */
  type?: Type;
  /**
   * The width of the layout.
   * @default 63, which is all that fits a signed `BIGINT`
   */
  bits?: number;
}

/** A Standard Schema (standardschema.dev), with its JSON Schema for OpenAPI. */
export interface SnowflakeIdSchema<Id> {
  readonly '~standard': {
    readonly version: 1;
    readonly vendor: string;
    readonly validate: (
      value: unknown,
    ) => { value: Id; issues?: undefined } | { issues: { message: string }[] };
    readonly jsonSchema: Record<'input' | 'output', () => Record<string, unknown>>;
    readonly types?: { input: string; output: Id };
  };
}

/**
 * The check of an ID as a Standard Schema.
 * @example
 * find(@Param('id', { schema: snowflakeIdSchema() }) id: string) {}
 */
export function snowflakeIdSchema<Type extends 'string' | 'bigint' = 'string'>(
  options?: SnowflakeIdSchemaOptions<Type>,
): SnowflakeIdSchema<Type extends 'bigint' ? bigint : string>;
export function snowflakeIdSchema(
  options: SnowflakeIdSchemaOptions = {},
): SnowflakeIdSchema<string | bigint> {
  const bag = new OptionBag(options, ['type', 'bits']);
  const type = bag.choice('type', ID_TYPES, 'string');
  const bits = bag.integer('bits', 1, 64, BIGINT_BITS);
  const describe = (): Record<string, unknown> => ({ ...ID_SCHEMA });
  return {
    '~standard': {
      version: 1,
      vendor: 'nestjs-snowflake-id',
      validate(input) {
        const value = readInput(input, bits, type);
        if (value !== undefined) return { value };
        return { issues: [{ message: inputFault('The value', input, bits) }] };
      },
      jsonSchema: { input: describe, output: describe },
    },
  };
}
