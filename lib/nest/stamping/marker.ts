import type { Type } from '@nestjs/common';
import { OptionBag, refuse } from '../../options/setting.js';
import { declaredType, fieldDecorator, lineage, ownRules } from '../validation/dto.js';
import { transformInput, validator } from '../validation/dto.js';
import { IS_SNOWFLAKE_ID } from '../validation/is-snowflake-id.js';
import { documentField, ID_SCHEMA } from '../validation/openapi.js';
import { type PublicId, readGeneratorName, readPublicId } from '../validation/options.js';
import { keepTagsInCopies, isStamped } from './tags.js';

/** The options of {@link SnowflakeId}. */
export interface SnowflakeIdOptions {
  /**
   * The generator that issues it.
   * @default the unnamed one
   */
  generator?: string;
  /**
   * A number needs a layout of at most 53 bits.
   * @default the property's declared type, else 'string'
   */
  type?: 'string' | 'bigint' | 'number';
  /** A second property, such as `id_str`, that gets the same ID as a string. */
  twin?: string;
  /**
   * In a reply, the field leaves as a public ID with this prefix (`true` for none).
   * @default false
   */
  publicId?: string | boolean;
}

/** What one `@SnowflakeId()` says. */
export interface Marker {
  readonly dto: Type;
  readonly key: string;
  readonly type: 'string' | 'bigint' | 'number';
  readonly generator?: string;
  readonly twin?: string;
  readonly publicId?: PublicId;
}

const MARKERS = Symbol.for('nestjs-snowflake-id/markers');
const RULE = 'snowflakeId';

/**
 * Marks a field whose ID the server chooses. `SnowflakeInterceptor` and `@StampIds()` fill it, and
 * elsewhere a `ValidationPipe` refuses a value for it.
 * @example
 * class CreateOrderDto {
 *   @SnowflakeId() id!: string;
 * }
 */
export function SnowflakeId(options: SnowflakeIdOptions = {}): PropertyDecorator {
  const bag = new OptionBag(options, ['generator', 'type', 'twin', 'publicId']);
  const generator = readGeneratorName(options);
  const publicId = readPublicId(bag);

  return fieldDecorator((dto, key) => {
    const declared = declaredType(dto, key);
    const usual = declared === BigInt ? 'bigint' : declared === Number ? 'number' : 'string';
    const type = bag.choice('type', ['string', 'bigint', 'number'], usual);
    const twin = readTwin(bag, key, publicId);
    const marker: Marker = { dto, key, type, generator, twin, publicId };
    const plain = type === 'number' ? { type: 'integer' } : ID_SCHEMA;
    mark(key, marker, publicId ? { type: 'string' } : plain);
    if (twin) mark(twin, marker, ID_SCHEMA);
  });
}

function readTwin(
  bag: Pick<OptionBag<'twin'>, 'get'>,
  key: string,
  publicId: PublicId | undefined,
): string | undefined {
  const given = bag.get('twin');
  if (!given) return undefined;
  if (publicId) refuse(given, 'It would give away the ID that publicId hides. Use one of the two.');
  const { value } = given;
  if (typeof value === 'string' && value !== key && !(value in Object.prototype)) return value;
  return refuse(given, "Use the name of another property, such as 'id_str'.");
}

function mark(key: string, marker: Marker, schema: { type: string }): void {
  const { dto } = marker;
  Reflect.defineMetadata(MARKERS, new Map(ownMarkers(dto)).set(key, marker), dto);
  const readOnly = { ...schema, readOnly: true };
  documentField(dto, key, readOnly);
  keepTagsInCopies(dto, key, marker.publicId !== undefined);
  // `PartialType` skips every rule for null, which would then overwrite a stored ID.
  transformInput(dto, key, ({ value }) => value ?? undefined);

  // As a rule, the marker also passes `whitelist` and is copied by mapped types.
  validator()?.registerDecorator({
    name: RULE,
    target: dto,
    propertyName: key,
    constraints: [marker],
    options: { always: true, message: '$property is set by the server and must be left out' },
    validator: { validate: (value, call) => isServers(value, call!.object, key) },
  });
  // The app's own rules on the field must not miss an ID that is stamped after they ran.
  const isDue = (object: object, value: unknown): boolean =>
    value !== undefined || !markersOf(object.constructor as Type).has(key);
  validator()?.ValidateIf(isDue, { always: true })(dto.prototype as object, key);
}

/** Whether a marked field holds nothing, a stamped ID, or the default of its class. */
function isServers(value: unknown, object: object, key: string): boolean {
  if (value === undefined || isStamped(object)) return true;
  return value === new (object.constructor as Type<Record<string, unknown>>)()[key];
}

function ownMarkers(dto: Type): Map<string, Marker> | undefined {
  return Reflect.getOwnMetadata(MARKERS, dto) as Map<string, Marker> | undefined;
}

const known = new WeakMap<Type, Map<string, Marker>>();

/** The marked properties of a class, twins included: its own, inherited and copied ones. */
export function markersOf(dto: Type): Map<string, Marker> {
  let markers = known.get(dto);
  if (markers) return markers;
  known.set(dto, (markers = new Map<string, Marker>()));
  for (const ancestor of lineage(dto).reverse()) {
    const rules = ownRules(ancestor);
    for (const { name, propertyName } of rules) {
      // A subclass for updates takes from the client what its parent had stamped.
      if (name === IS_SNOWFLAKE_ID) markers.delete(propertyName);
    }
    for (const { name, propertyName, constraints } of rules) {
      if (name === RULE) markers.set(propertyName, constraints![0] as Marker);
    }
    for (const [key, marker] of ownMarkers(ancestor) ?? []) markers.set(key, marker);
  }
  return markers;
}

/** Whether `PartialType` made a class, which shows in a condition added to a copied marker. */
export function isPartial(dto: Type): boolean {
  const conditions = (owner: Type, key: string): number =>
    ownRules(owner).filter(
      ({ type, propertyName }) => type === 'conditionalValidation' && propertyName === key,
    ).length;
  return [...markersOf(dto)].some(([key, marker]) =>
    lineage(dto).some((ancestor) => conditions(ancestor, key) > conditions(marker.dto, key)),
  );
}
