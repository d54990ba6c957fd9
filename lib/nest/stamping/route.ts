import { RequestMethod, type Type } from '@nestjs/common';
import { MetadataScanner } from '@nestjs/core';
import { refuse, type Setting } from '../../options/setting.js';
import * as metadata from '../validation/metadata.js';
import { hasFields, heldIn, isUnknownType, planOfPaths, planOfType } from './plan.js';
import type { Plan, Shape } from './plan.js';

/** What happens to a value that was sent, and whether an empty field gets a new ID. */
export interface Rule {
  readonly sent: 'remove' | 'keep' | 'refuse';
  readonly fills: boolean;
}

const REPLACE: Rule = { sent: 'remove', fills: true };
const REMOVE: Rule = { sent: 'remove', fills: false };
const FILL: Rule = { sent: 'keep', fills: true };
const KEEP: Rule = { sent: 'keep', fills: false };
export const REFUSE: Rule = { sent: 'refuse', fills: false };

/** The rules for the top object of a payload, and for the objects below it. */
export type Row = Record<'top' | 'below', Rule>;

/** The whole behaviour. docs/dtos.md has the same table. */
const TABLE = {
  create: { top: REPLACE, below: REPLACE },
  fill: { top: FILL, below: FILL },
  merge: { top: REMOVE, below: FILL },
  update: { top: REMOVE, below: REFUSE },
  keep: { top: KEEP, below: KEEP },
  refuse: { top: REFUSE, below: REFUSE },
};

/** What `@StampIds()` or `@KeepIds()` says. */
export interface Declaration {
  readonly row: keyof typeof TABLE;
  readonly options: { get(key: string): Setting | undefined };
}

export const DECLARATION = Symbol.for('nestjs-snowflake-id/declaration');

/** A static member of `SnowflakeInterceptor`, in its ESM and CommonJS copies alike. */
export const INTERCEPTOR = Symbol.for('nestjs-snowflake-id/interceptor');

/** Metadata that names the wrapper of a method. It survives if another library wraps that again. */
export const WRAPPER = Symbol.for('nestjs-snowflake-id/wrapper');

/** Marks the interceptors and filters that the library adds at boot. */
export const ADDED = Symbol.for('nestjs-snowflake-id/added');

export const isAdded = (value: unknown): boolean => ADDED in Object(value);

/** Takes a class or an instance. Subclasses count. */
export function isInterceptor(value: unknown): boolean {
  return INTERCEPTOR in Object(typeof value === 'function' ? value : value?.constructor);
}

/** A parameter that can hold marked fields. */
export interface Payload extends metadata.Parameter {
  readonly shape: Shape;
}

/** What is known of one handler of one controller, resolver or gateway. */
export class Route {
  readonly name: string;
  readonly wrapper: unknown;
  readonly kind: metadata.HandlerKind | undefined;
  readonly parameters: metadata.Parameter[];
  readonly payloads: Payload[];
  /** What the reply holds, if its empty fields are to be filled. */
  readonly reply: Shape | undefined;
  /** Whether `SnowflakeInterceptor` itself is the last interceptor, so that none must be added. */
  readonly endsWithInterceptor: boolean;
  /** Whether the interceptor is on the method or its class. */
  readonly isBound: boolean;
  readonly isBoundToMethod: boolean;
  /** The row that a decorator names. */
  readonly declared: Declaration['row'] | undefined;

  constructor(
    readonly host: Type,
    readonly method: string,
    private readonly handler = handlerOf(host, method),
  ) {
    this.name = `${host.name}.${method}`;
    this.wrapper = Reflect.getMetadata(WRAPPER, handler);
    this.kind = metadata.kindOf(handler);
    this.parameters = this.kind ? metadata.parametersOf(host, method, this.kind) : [];

    const onMethod = metadata.listOf('interceptors', handler).filter((it) => !isAdded(it));
    const all = [...metadata.listOf('interceptors', host), ...onMethod];
    this.isBound = all.some(isInterceptor);
    this.isBoundToMethod = onMethod.some(isInterceptor);
    this.endsWithInterceptor = Object.hasOwn(Object(all.at(-1)) as object, INTERCEPTOR);

    // What the method says beats what its controller says, and that beats the controller's parent.
    const declaration = (
      this.isBoundToMethod
        ? Reflect.getMetadata(DECLARATION, handler)
        : Reflect.getOwnMetadata(DECLARATION, metadata.lineage(host).find(binds) ?? host)
    ) as Declaration | undefined;
    this.declared = declaration?.row;
    this.payloads = this.readPayloads(declaration?.options);
    this.reply = readReply(declaration?.options.get('response'));
  }

  get hasWork(): boolean {
    return this.payloads.length > 0 || this.reply !== undefined;
  }

  /** The row of the table for one call. Only HTTP gives a `method`. */
  rowFor(isIntercepted: boolean, method?: string): Row {
    const { declared, kind } = this;
    if (declared === 'fill' && (method === 'PUT' || method === 'PATCH')) return TABLE.merge;
    if (declared) return TABLE[declared];
    if (!isIntercepted) return kind === 'event' && !method ? TABLE.keep : TABLE.refuse;
    if (method) return method === 'POST' ? TABLE.create : TABLE.update;
    return kind === 'query' || kind === 'field' ? TABLE.update : TABLE.create;
  }

  /** Whether any call can give the payload new IDs. */
  canFill(isIntercepted: boolean): boolean {
    const { POST, ALL } = RequestMethod;
    const canPost = [POST, ALL].includes(metadata.httpMethodOf(this.handler)!);
    const method = this.kind === 'http' ? (canPost ? 'POST' : 'GET') : undefined;
    return this.rowFor(isIntercepted, method).below.fills;
  }

  private readPayloads(options: Declaration['options'] | undefined): Payload[] {
    const all = this.parameters.filter(({ source }) => source === 'payload');
    const marked = all.flatMap((it) => withPlan(it, planOfType(it.type)) ?? []);
    const [dto, fields] = [options?.get('dto'), options?.get('fields')];
    if (dto && fields) refuse(fields, 'Give dto or fields, not both.');
    const plan = dto ? markedClass(dto) : fields && planOfPaths(fields.value);
    if (!plan) return marked;

    // The hint is for the one parameter that needs it or, of several, for the whole payload.
    const possible = all.filter(({ type }) => isUnknownType(type) || isDtoClass(type));
    const unmarked = possible.filter(({ index }) => !marked.some((it) => it.index === index));
    const candidates = unmarked.length > 0 ? unmarked : possible;
    if (candidates.length === 0) return [];
    const hinted = candidates.length > 1 ? unmarked.find(({ key }) => !key) : candidates[0];
    const fix = `It fits several parameters of ${this.name}. Take the payload as one.`;
    if (!hinted) return refuse((dto ?? fields)!, fix);
    return [withPlan(hinted, plan)!, ...marked.filter(({ index }) => index !== hinted.index)];
  }
}

/** Whether a class itself binds the interceptor. Its list begins with that of its parent. */
function binds(host: Type): boolean {
  const inherited = metadata.listOf('interceptors', Object.getPrototypeOf(host) as object);
  return metadata.listOf('interceptors', host).slice(inherited.length).some(isInterceptor);
}

function withPlan(parameter: metadata.Parameter, plan: Plan | undefined): Payload | undefined {
  const shape = plan && heldIn(parameter.type, { plans: [plan] });
  return shape && hasFields(shape) ? { ...parameter, shape } : undefined;
}

/** A gRPC stream arrives as an `Observable`. */
function isDtoClass(type: unknown): boolean {
  return planOfType(type) !== undefined && !('subscribe' in (type as Type).prototype);
}

function markedClass(given: Setting): Plan {
  const plan = planOfType(given.value);
  if (plan && hasFields({ plans: [plan] })) return plan;
  return refuse(given, 'Use a class with a @SnowflakeId() field.');
}

function readReply(response: Setting | undefined): Shape | undefined {
  if (!response || response.value === false) return undefined;
  return { plans: response.value === true ? [] : [markedClass(response)] };
}

export function methodsOf(host: Type): string[] {
  return new MetadataScanner().getAllMethodNames(host.prototype as object);
}

export function handlerOf(host: Type, method: string): object {
  return (host.prototype as Record<string, object>)[method];
}

const routes = new WeakMap<Type, Map<object, Route>>();

export function routeOf(host: Type, handler: { name: string }): Route {
  let route = routes.get(host)?.get(handler);
  if (route) return route;
  // A decorator that wraps a method may not keep its name.
  const method = methodsOf(host).find((name) => handlerOf(host, name) === handler);
  route = new Route(host, method ?? handler.name, handler);
  routes.set(host, (routes.get(host) ?? new Map<object, Route>()).set(handler, route));
  return route;
}
