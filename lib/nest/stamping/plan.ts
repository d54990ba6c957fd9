import type { Type } from '@nestjs/common';
import { invalidOption } from '../../format/error.js';
import * as metadata from '../validation/metadata.js';
import { type Marker, markersOf } from './marker.js';
import { state } from './state.js';

export type Fields = Record<string, unknown>;

/** One ID of an object. Each list has a property's own name first, and then its alias. */
export interface IdField extends Pick<Marker, 'type' | 'generator'> {
  readonly keys: string[];
  readonly twinKeys: string[];
  readonly allKeys: string[];
  readonly shardKeys?: string[];
  /** The class that it is a field of, if there is one. */
  readonly dto?: Type;
}

/** What a parameter or a property is declared to hold. */
export interface Shape {
  /** For a list or a map, the shape of its items. */
  readonly item?: Shape;
  readonly isMap?: boolean;
  /** The first is the plan, unless `planFor` picks one. */
  readonly plans: Plan[];
  /** Picks by content, for a discriminator or a `@Type` callback that looks at the parent. */
  readonly planFor?: (item: Fields, parent: Fields) => Plan | undefined;
}

/** A property that holds further DTOs. */
export interface Branch extends Shape {
  readonly key: string;
  /** Whether a mapped type such as `PartialType` copied the property. */
  readonly isMapped?: boolean;
}

/** Where the IDs of a DTO go. It is built once for each class. */
export interface Plan {
  readonly fields: IdField[];
  readonly branches: Branch[];
  /** The `@ValidateNested()` properties whose class cannot be found, as `Order.lines`. */
  readonly untyped: string[];
}

const emptyPlan = (): Plan => ({ fields: [], branches: [], untyped: [] });

const plans = new WeakMap<Type, Plan>();

export function planOf(dto: Type): Plan {
  let plan = plans.get(dto);
  if (plan) return plan;
  // Recorded before it is filled, since a DTO can contain itself.
  plans.set(dto, (plan = emptyPlan()));
  const keysOf = (key: string): string[] => metadata.keysOf(dto, key);
  const markers = markersOf(dto);
  for (const [name, { key, type, generator, twin, shardKey }] of markers) {
    if (name !== key) continue;
    const keys = keysOf(key);
    const twinKeys = twin && markers.has(twin) ? keysOf(twin) : [];
    const shardKeys = shardKey ? keysOf(shardKey) : undefined;
    const allKeys = [...keys, ...twinKeys];
    plan.fields.push({ dto, type, generator, keys, twinKeys, allKeys, shardKeys });
  }
  const allRules = metadata.lineage(dto).flatMap(metadata.ownRules);
  for (const name of metadata.decoratedKeys(dto)) {
    if (markers.has(name)) continue;
    const rules = allRules.filter(({ propertyName }) => propertyName === name);
    const item = shapeOf(dto, name);
    if (item) {
      const container =
        metadata.typeHintOf(dto, name)?.reflectedType ?? metadata.declaredType(dto, name);
      const shape = heldIn(container, item);
      const isMapped = rules.some(metadata.isCopied);
      plan.branches.push(...keysOf(name).map((key) => ({ ...shape, key, isMapped })));
    } else if (rules.some(({ type }) => type === 'nestedValidation')) {
      if (!metadata.typeHintOf(dto, name)) plan.untyped.push(`${dto.name}.${name}`);
    }
  }
  return plan;
}

const SCALARS = new Set<unknown>([String, Number, Boolean, BigInt, Symbol, Date, Buffer]);
const CONTAINERS = new Set<unknown>([Object, Array, Map, Set]);

/** Whether a reflected type says nothing of the objects in it, as that of an interface does. */
export function isUnknownType(type: unknown): boolean {
  return type === undefined || CONTAINERS.has(type);
}

/** The plan of a reflected type, if that is a class of the app. */
export function planOfType(type: unknown): Plan | undefined {
  const isClass = typeof type === 'function' && 'prototype' in type;
  return isClass && !SCALARS.has(type) && !isUnknownType(type) ? planOf(type as Type) : undefined;
}

/** The shape of a value whose declared type is `container`, given that of the DTOs in it. */
export function heldIn(container: unknown, item: Shape): Shape {
  return container === Array || container === Map
    ? { ...item, item, isMap: container === Map }
    : item;
}

function shapeOf(dto: Type, property: string): Shape | undefined {
  const hint = metadata.typeHintOf(dto, property);
  const typeOf = hint?.typeFunction ?? (() => metadata.declaredType(dto, property));
  const baseFor = (object: Fields): Plan | undefined =>
    planOfType(typeOf({ newObject: {}, object, property }));

  const discriminator = hint?.options?.discriminator;
  if (discriminator) {
    const subtypes = new Map<unknown, Plan>(
      discriminator.subTypes.map(({ name, value }) => [name, planOf(value)]),
    );
    return {
      plans: [...subtypes.values(), baseFor({}) ?? []].flat(),
      planFor: (item, parent) => subtypes.get(item[discriminator.property]) ?? baseFor(parent),
    };
  }
  if (typeOf.length > 0) return { plans: [], planFor: (_, parent) => baseFor(parent) };
  const plan = baseFor({}) ?? metadata.documentedTypes(dto, property).map(planOfType).find(Boolean);
  return plan && { plans: [plan] };
}

/** A plan for values that have no class, from paths such as `items.id`. */
export function planOfPaths(paths: unknown): Plan {
  if (!Array.isArray(paths) || paths.length === 0) {
    throw invalidOption('fields', paths, "Use a list of paths, such as ['id', 'items.id'].");
  }
  const root = emptyPlan();
  for (const path of new Set<unknown>(paths)) {
    const keys = typeof path === 'string' ? path.split('.').map((key) => key.trim()) : [''];
    if (keys.some((key) => !/^[^[\]*]+$/.test(key) || key in Object.prototype)) {
      const fix = "Join property names with dots, as in 'items.id'. Arrays need no brackets.";
      throw invalidOption('path in fields', path, fix);
    }
    let plan = root;
    for (const key of keys.slice(0, -1)) {
      let branch = plan.branches.find((each) => each.key === key);
      if (!branch) plan.branches.push((branch = { key, plans: [emptyPlan()] }));
      [plan] = branch.plans;
    }
    const last = keys.slice(-1);
    plan.fields.push({ type: 'string', keys: last, twinKeys: [], allKeys: last });
  }
  return root;
}

/** The plans of a shape, and all that are known to be nested in them. */
export function reachable({ plans }: Shape): Plan[] {
  const found = new Set(plans);
  for (const { branches } of found) {
    for (const plan of branches.flatMap((branch) => branch.plans)) found.add(plan);
  }
  return [...found];
}

/** Whether a value of this shape can have a marked field anywhere in it. */
export function hasFields(shape: Shape): boolean {
  const all = reachable(shape);
  const isOpen = [shape, ...all.flatMap(({ branches }) => branches)].some((it) => !it.plans.length);
  return all.some(({ fields }) => fields.length > 0) || (isOpen && state.hasMarks);
}

/** Whether a marked field got into this shape through a mapped type. */
export function hasMappedFields(shape: Shape): boolean {
  const isMapped = ({ dto, keys: [key] }: IdField): boolean =>
    !!dto && !metadata.lineage(dto).includes(markersOf(dto).get(key)!.dto);
  return reachable(shape).some(
    ({ fields, branches }) =>
      fields.some(isMapped) || branches.some((branch) => branch.isMapped && hasFields(branch)),
  );
}
