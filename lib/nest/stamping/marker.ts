import { Logger, type Type } from '@nestjs/common';
import { invalidOption } from '../../format/error.js';
import { OptionBag, refuse, type Setting } from '../../options/setting.js';
import { readGeneratorName } from '../generators.js';
import { EXAMPLE_ID, ID_SCHEMA, NOT_FROM_CLIENT } from '../validation/check.js';
import { FROM_CLIENT } from '../validation/is-snowflake-id.js';
import * as metadata from '../validation/metadata.js';
import { state } from './state.js';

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
   * A sibling property, such as `customerId`, whose shard the ID carries.
   * @default none: a nested item gets the shard of its parent
   */
  shardKey?: string;
}

/** What one `@SnowflakeId()` says, and where it was written. */
export interface Marker extends SnowflakeIdOptions {
  readonly dto: Type;
  readonly key: string;
  readonly type: 'string' | 'bigint' | 'number';
}

const MARKER = Symbol.for('nestjs-snowflake-id/marker');

/**
 * Marks a field whose ID the server chooses, once. `SnowflakeInterceptor` and `@StampIds()` fill
 * it, `@KeepIds()` accepts it from another service, and elsewhere a value for it is refused.
 * @example
 * class CreateOrderDto {
 *   @SnowflakeId() id!: string;
 * }
 */
export function SnowflakeId(options: SnowflakeIdOptions = {}): PropertyDecorator {
  if (Object.hasOwn(Object(options) as object, 'publicId')) {
    const fix = 'publicId is removed. Call ids.toPublicId(id, prefix) where you build the reply.';
    throw invalidOption('options of @SnowflakeId()', options, fix);
  }
  const bag = new OptionBag(options, ['generator', 'type', 'twin', 'shardKey']);
  const generator = readGeneratorName(options);

  return (prototype, property) => {
    const [dto, key] = [prototype.constructor as Type, String(property)];
    const declared = metadata.declaredType(dto, key);
    const usual = declared === BigInt ? 'bigint' : declared === Number ? 'number' : 'string';
    const type = bag.choice('type', ['string', 'bigint', 'number'], usual);
    const twin = readSibling(bag.get('twin'), key, 'id_str');
    const shardKey = readSibling(bag.get('shardKey'), key, 'customerId');
    const marker: Marker = { dto, key, type, generator, twin, shardKey };
    const text = { ...ID_SCHEMA, example: EXAMPLE_ID };
    mark(key, marker, type === 'number' ? { type: 'integer' } : text);
    if (twin) mark(twin, marker, text);
  };
}

function readSibling(given: Setting | undefined, key: string, example: string): string | undefined {
  if (!given) return undefined;
  const { value } = given;
  if (typeof value === 'string' && value !== key && !(value in Object.prototype)) return value;
  return refuse(given, `Use the name of another property, such as '${example}'.`);
}

function mark(key: string, marker: Marker, schema: { type: string }): void {
  const { dto } = marker;
  state.noteMark();
  Reflect.defineMetadata(MARKER, new Map(ownMarkers(dto)).set(key, marker), dto);
  const readOnly = { ...schema, readOnly: true };
  metadata.documentField(dto, key, readOnly);
  if (!metadata.typeHintOf(dto, key)) metadata.addTypeHint(dto, key, noteSent);
  // `PartialType` skips every rule for null, which would then overwrite a stored ID.
  metadata.transformInput(dto, key, ({ value }) => value ?? undefined);

  // The rule guards what no handler is known to take, such as a query. It also lets the field pass
  // `whitelist`, and mapped types copy it.
  const validator = metadata.validator();
  validator?.registerDecorator({
    name: 'snowflakeId',
    target: dto,
    propertyName: key,
    constraints: [{ [MARKER]: marker }],
    options: { always: true, message: `$property ${NOT_FROM_CLIENT}` },
    validator: {
      validate: (value, call) => isAllowed(value, call!.object, key) || warnOnce(marker),
    },
  });
  // The app's own rules must not miss an ID that is stamped after they have run.
  const isDue = (object: object, value: unknown): boolean =>
    value !== undefined || !markersOf(object.constructor as Type).has(key);
  validator?.ValidateIf(isDue, { always: true })(dto.prototype as object, key);
}

function isAllowed(value: unknown, object: object, key: string): boolean {
  if (value === undefined || state.stamped.has(object)) return true;
  return !!state.currentCall()?.keeps(value) || isDefault(object, key, value);
}

/** Whether the value of an instance's field came from its class. */
export function isDefault(object: object, key: string, value: unknown): boolean {
  const dto = object.constructor as Type;
  const usual = (new dto() as Record<string, unknown>)[key];
  // A default such as `nextSnowflakeId()` differs each time, and is known by not having been sent.
  const isWatched = metadata.typeHintOf(dto, key)?.typeFunction === noteSent;
  return value === usual || (usual !== undefined && isWatched && !wasSent(object, key));
}

const sentKeys = new WeakMap<object, string[]>();

const wasSent = (object: object, key: string): boolean => !!sentKeys.get(object)?.includes(key);

/** A `@Type()` callback. `Object` converts nothing, so that no conversion can round the ID. */
const noteSent: metadata.TypeHint['typeFunction'] = (...[copy]) => {
  const { object, newObject, property } = copy!;
  if (newObject.constructor === Object) return Object;
  // A second pipe copies the instance that the first one made, with its defaults.
  if (object.constructor !== newObject.constructor || wasSent(object, property)) {
    sentKeys.set(newObject, [...(sentKeys.get(newObject) ?? []), property]);
  }
  return Object;
};

const warned = new WeakSet<Marker>();

/** In a service without the module, this is the only trace of an event that Nest drops. */
function warnOnce(marker: Marker): false {
  if (warned.has(marker)) return false;
  warned.add(marker);
  new Logger('Snowflake').warn(
    `Refused a value for ${marker.dto.name}.${marker.key}, which ${NOT_FROM_CLIENT}. If it ` +
      'came from another service, add @KeepIds() to the handler. This is logged only once.',
  );
  return false;
}

function ownMarkers(dto: Type): Map<string, Marker> | undefined {
  return Reflect.getOwnMetadata(MARKER, dto) as Map<string, Marker> | undefined;
}

const known = new WeakMap<Type, Map<string, Marker>>();

/** The marked properties of a class, twins included: its own, inherited and copied ones. */
export function markersOf(dto: Type): Map<string, Marker> {
  let markers = known.get(dto);
  if (markers) return markers;
  known.set(dto, (markers = new Map<string, Marker>()));
  for (const ancestor of metadata.lineage(dto).reverse()) {
    const notes = metadata.ownRules(ancestor).map(({ propertyName, constraints }) => {
      return [
        propertyName,
        Object(constraints?.[0]) as Record<symbol, Marker | undefined>,
      ] as const;
    });
    // A subclass for updates takes from the client what its parent had stamped.
    for (const [key, note] of notes) if (note[FROM_CLIENT]) markers.delete(key);
    for (const [key, note] of notes) if (note[MARKER]) markers.set(key, note[MARKER]);
    for (const [key, marker] of ownMarkers(ancestor) ?? []) markers.set(key, marker);
  }
  return markers;
}
