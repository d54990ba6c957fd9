import type { Type } from '@nestjs/common';
import { SnowflakeError } from '../../format/error.js';
import { isId } from '../../format/id.js';
import { OptionBag } from '../../options/setting.js';
import { BIGINT_BITS, ID_SCHEMA, inputFault, readInput } from './check.js';
import { declaredType, documentField, keysOf, transformInput, validator } from './metadata.js';

/** The key that identifies this rule. A name would not, since the app's rules can have any. */
export const FROM_CLIENT = Symbol.for('nestjs-snowflake-id/from-client');

/** The options of {@link IsSnowflakeId}. All but `bits` are class-validator's own. */
export interface IsSnowflakeIdOptions {
  /**
   * The width of the layout.
   * @default 63, which is all that fits a signed `BIGINT`
   */
  bits?: number;
  /** Checks each item of an array. */
  each?: boolean;
  message?: string | ((failure: { property: string; value: unknown }) => string);
  groups?: string[];
  always?: boolean;
  context?: unknown;
}

/**
 * Checks an ID that a client sends, such as a reference to another row. Needs class-validator.
 * A JSON number that was rounded on the way in is refused, with implicit conversion too.
 * @example
 * class CreateOrderDto {
 *   @IsSnowflakeId() customerId!: string;
 * }
 */
export function IsSnowflakeId(options: IsSnowflakeIdOptions = {}): PropertyDecorator {
  const { bits: width, ...validation } = options;
  const bits = new OptionBag({ bits: width }, ['bits']).integer('bits', 1, 64, BIGINT_BITS);
  const classValidator = validator();
  if (!classValidator) {
    throw new SnowflakeError(
      'INVALID_OPTION',
      '@IsSnowflakeId() needs class-validator. Install it, or use snowflakeIdSchema().',
    );
  }
  const itemsOf = (value: unknown): unknown[] =>
    options.each && Array.isArray(value) ? value : [value];
  const isWrong = (value: unknown): boolean => !isId(value, bits);

  return (prototype, property) => {
    const [dto, key] = [prototype.constructor as Type, String(property)];
    classValidator.registerDecorator({
      name: 'isSnowflakeId',
      target: dto,
      propertyName: key,
      constraints: [{ [FROM_CLIENT]: true }],
      options: validation,
      validator: {
        validate: (value) => !isWrong(value),
        defaultMessage: (failure) =>
          inputFault(
            options.each ? 'each value in $property' : '$property',
            itemsOf(failure?.value).find(isWrong),
            bits,
          ),
      },
    });

    const declared = declaredType(dto, key);
    const convert = (id: unknown): unknown =>
      readInput(id, bits, declared === BigInt ? 'bigint' : 'string') ?? id;
    transformInput(dto, key, ({ value, obj }) => {
      // Conversion has already made a rounded number look like an ID, so look at what was sent.
      const sent = keysOf(dto, key).map((name) => obj[name]);
      const rounded = sent.find((each) => [each].flat().some(isRounded));
      if (rounded !== undefined) return rounded;
      if (declared === Number) return value;
      return Array.isArray(value) ? value.map(convert) : convert(value);
    });

    const schema = declared === Number ? { type: 'integer' } : ID_SCHEMA;
    const list = { type: 'array', items: schema };
    documentField(dto, key, options.each ? list : schema);
  };
}

function isRounded(value: unknown): boolean {
  return typeof value === 'number' && !Number.isSafeInteger(value);
}
