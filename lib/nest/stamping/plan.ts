import { Logger, type Type } from '@nestjs/common';
import { invalidOption } from '../../format/error.js';
import { declaredType, keysOf, lineage, ownRules, transformer } from '../validation/dto.js';
import { documentedKeys, documentedType } from '../validation/openapi.js';
import { type Marker, markersOf } from './marker.js';
import { keepTagsInCopies } from './tags.js';

export type Fields = Record<string, unknown>;

/** One ID of an object, and the keys that it goes under. */
export interface Field extends Pick<Marker, 'type' | 'generator' | 'publicId'> {
  readonly keys: string[];
  readonly twinKeys: string[];
  /** The class that it is a field of, if there is one. */
  readonly dto?: Type;
}

/** A property that holds further DTOs. */
export interface Branch {
  readonly key: string;
  /** Declared as a `Map`, so that the DTOs are the values of what is sent. */
  readonly isMap?: boolean;
  readonly isList?: boolean;
  /** All that `planFor` is known to give. */
  readonly plans: Plan[];
  /** Picks by content, for a discriminator or a `@Type` callback that looks at the parent. */
  readonly planFor?: (item: Fields, parent: Fields) => Plan | undefined;
}

/** Where the IDs of a DTO go. It is built once for each class. */
export interface Plan {
  readonly fields: Field[];
  readonly branches: Branch[];
}

const plans = new WeakMap<Type, Plan>();

export function planOf(dto: Type): Plan {
  let plan = plans.get(dto);
  if (plan) return plan;
  // Recorded before it is filled, since a DTO can contain itself.
  plans.set(dto, (plan = { fields: [], branches: [] }));
  const markers = markersOf(dto);
  for (const [key, marker] of markers) {
    // A `@Type` written above the marker has replaced the marker's own.
    keepTagsInCopies(dto, key, marker.publicId !== undefined);
    if (key !== marker.key) continue;
    const { type, generator, publicId, twin } = marker;
    const twinKeys = twin !== undefined && markers.has(twin) ? keysOf(dto, twin) : [];
    plan.fields.push({ dto, type, generator, publicId, keys: keysOf(dto, key), twinKeys });
  }
  for (const property of decoratedKeys(dto)) {
    const branch = markers.has(property) ? undefined : branchOf(dto, property);
    if (branch) {
      const isList = declaredType(dto, property) === Array;
      plan.branches.push(...keysOf(dto, property).map((key) => ({ ...branch, key, isList })));
    } else if (!markers.has(property) && isNested(dto, property)) {
      new Logger('Snowflake').warn(
        `${dto.name}.${property} holds DTOs of an unknown class, so any IDs in them are not ` +
          'stamped. Name the class with @Type(() => ItemDto).',
      );
    }
  }
  return plan;
}

function isNested(dto: Type, property: string): boolean {
  return ownRules(dto).some(
    ({ type, propertyName }) => type === 'nestedValidation' && propertyName === property,
  );
}

/** Reflection lists no properties, so these come from the packages whose decorators do. */
function decoratedKeys(dto: Type): Set<string> {
  const types = transformer()?.['_typeMetadatas'] as Map<Type, Map<string, unknown>> | undefined;
  const keys = lineage(dto).flatMap((ancestor) => [
    ...(types?.get(ancestor)?.keys() ?? []),
    ...ownRules(ancestor).map(({ propertyName }) => propertyName),
  ]);
  return new Set([...keys, ...documentedKeys(dto)]);
}

const NO_DTOS = new Set('Object Array String Number Boolean BigInt Date Map Set'.split(' '));

/** The plan of a reflected type, if that is a class of the app. */
export function planOfType(type: unknown): Plan | undefined {
  const isDto = typeof type === 'function' && 'prototype' in type && !NO_DTOS.has(type.name);
  return isDto ? planOf(type as Type) : undefined;
}

function branchOf(dto: Type, property: string): Omit<Branch, 'key'> | undefined {
  const typed = transformer()?.findTypeMetadata(dto, property);
  const isMap = typed?.reflectedType === Map;
  const typeOf = typed?.typeFunction ?? (() => declaredType(dto, property));
  const baseFor = (object: Fields): Plan | undefined =>
    planOfType(typeOf({ newObject: {}, object, property }));

  const discriminator = typed?.options?.discriminator;
  if (discriminator) {
    const subtypes = new Map<unknown, Plan>(
      discriminator.subTypes.map(({ name, value }) => [name, planOf(value)]),
    );
    return {
      isMap,
      plans: [...subtypes.values(), baseFor({}) ?? []].flat(),
      planFor: (item, parent) => subtypes.get(item[discriminator.property]) ?? baseFor(parent),
    };
  }
  if (typeOf.length > 0) return { isMap, plans: [], planFor: (_, parent) => baseFor(parent) };
  const plan = baseFor({}) ?? planOfType(documentedType(dto, property));
  return plan && { isMap, plans: [plan] };
}

/** A plan for values that have no class, from paths such as `items.id`. */
export function planOfPaths(paths: unknown): Plan {
  if (!Array.isArray(paths) || paths.length === 0) {
    throw invalidOption('fields', paths, "Use a list of paths, such as ['id', 'items.id'].");
  }
  const root: Plan = { fields: [], branches: [] };
  for (const path of new Set<unknown>(paths)) {
    const keys = typeof path === 'string' ? path.split('.').map((key) => key.trim()) : [''];
    if (keys.some((key) => !/^[^[\]*]+$/.test(key) || key in Object.prototype)) {
      const fix = "Join property names with dots, as in 'items.id'. Arrays need no brackets.";
      throw invalidOption('path in fields', path, fix);
    }
    let plan = root;
    for (const key of keys.slice(0, -1)) {
      let branch = plan.branches.find((each) => each.key === key);
      if (!branch) plan.branches.push((branch = { key, plans: [{ fields: [], branches: [] }] }));
      [plan] = branch.plans;
    }
    plan.fields.push({ type: 'string', keys: keys.slice(-1), twinKeys: [] });
  }
  return root;
}

/** A plan and all that are known to be nested in it. */
export function reachable(root: Plan): Plan[] {
  const found = new Set([root]);
  for (const { branches } of found) {
    for (const plan of branches.flatMap(({ plans }) => plans)) found.add(plan);
  }
  return [...found];
}

/** Whether a value of this plan can have a marked field anywhere in it. */
export function hasFields(root: Plan): boolean {
  return reachable(root).some(
    ({ fields, branches }) => fields.length > 0 || branches.some(({ plans }) => !plans.length),
  );
}
