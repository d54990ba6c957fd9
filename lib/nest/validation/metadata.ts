// Everything that the library reads from, or writes to, the private metadata of other packages.
// None of them has a public way to ask what its decorators recorded.
import type { RequestMethod, Type } from '@nestjs/common';
import { classValidator, transformerStorage } from './peers.cjs';

/** A class and the classes that it extends, nearest first. */
export function lineage(type: Type): Type[] {
  const parent = Object.getPrototypeOf(type) as Type;
  return parent.prototype ? [type, ...lineage(parent)] : [type];
}

function read<Value>(name: string, target: unknown, key?: string): Value | undefined {
  return Reflect.getMetadata(name, target as object, key!) as Value | undefined;
}

/** The type that TypeScript recorded for a decorated property. */
export function declaredType(dto: Type, key: string): unknown {
  return read('design:type', dto.prototype, key);
}

// Nest. Its keys have been the same since version 6.

const ARGUMENTS = '__routeArguments__';
const ENHANCERS = {
  interceptors: '__interceptors__',
  filters: '__exceptionFilters__',
  caughtTypes: '__filterCatchExceptions__',
};

export function listOf(name: keyof typeof ENHANCERS, target: object): unknown[] {
  return read(ENHANCERS[name], target) ?? [];
}

export function setList(name: keyof typeof ENHANCERS, target: object, list: unknown[]): void {
  Reflect.defineMetadata(ENHANCERS[name], list, target);
}

export type HandlerKind =
  'http' | 'message' | 'grpc' | 'event' | 'gateway' | 'mutation' | 'query' | 'field';

export function httpMethodOf(handler: object): RequestMethod | undefined {
  return read('method', handler);
}

/** What calls a method, or `undefined` if Nest does not. */
export function kindOf(handler: object): HandlerKind | undefined {
  if (Reflect.getOwnMetadataKeys(handler).length === 0) return undefined;
  const patterns = read<({ rpc?: string } | undefined)[]>('microservices:pattern', handler);
  if (read('microservices:handler_type', handler) === 2) return 'event';
  if (patterns) return patterns[0]?.rpc ? 'grpc' : 'message';
  if (read('websockets:message_mapping', handler)) return 'gateway';
  if (read('graphql:resolve_property', handler)) return 'field';
  const operation = read('graphql:resolver_type', handler);
  if (operation) return operation === 'Mutation' ? 'mutation' : 'query';
  return httpMethodOf(handler) === undefined ? undefined : 'http';
}

/** `@Body()`, `@Payload()`, `@MessageBody()` and `@Args()` share one number. */
const SOURCES: Record<string, Parameter['source']> = { 3: 'payload', 4: 'query', 5: 'path' };

export interface Parameter {
  readonly source?: 'payload' | 'query' | 'path';
  readonly index: number;
  /** The `name` in `@Body(name)`. */
  readonly key?: string;
  readonly type: unknown;
  readonly pipes: unknown[];
}

type Arguments = Record<string, { index: number; data?: string; pipes: unknown[]; isOurs?: true }>;

export function parametersOf(host: Type, method: string, kind: HandlerKind): Parameter[] {
  const types = read<unknown[]>('design:paramtypes', host.prototype, method);
  // With no decorator, a microservice gets its payload first, and a gateway after the socket.
  const index = ({ message: 0, grpc: 0, event: 0, gateway: 1 } as Record<string, number>)[kind];
  const implied: Arguments = index < (types?.length ?? Infinity) ? { 3: { index, pipes: [] } } : {};
  return Object.entries(read<Arguments>(ARGUMENTS, host, method) ?? implied).map(
    ([name, { index, data, pipes }]) => {
      const source = SOURCES[name.split(':')[0]];
      return { source, index, key: data, type: types?.[index], pipes };
    },
  );
}

/** Adds a last `@Req()` parameter. Nest runs no pipe on it, and Swagger does not show it. */
export function addRequestParameter(host: Type, method: string): void {
  const parameters = read<Arguments>(ARGUMENTS, host, method) ?? {};
  const all = Object.values(parameters);
  const index = Math.max(...all.map((parameter) => parameter.index + 1));
  if (all.some((parameter) => parameter.isOurs && parameter.index === index - 1)) return;
  parameters[`0:${index}`] = { index, pipes: [], isOurs: true };
}

// class-validator and class-transformer, which are optional.

function once<Value>(load: () => Value): () => Value {
  let loaded: { value: Value } | undefined;
  return () => (loaded ??= { value: load() }).value;
}

/** @internal */
export const validator = once(classValidator);

const transformer = once(transformerStorage);

export interface Rule {
  readonly type: string;
  readonly propertyName: string;
  readonly constraints?: unknown[];
}

/** The rules on a class itself, among them those that a mapped type such as `OmitType` copied. */
export function ownRules(dto: Type): Rule[] {
  const storage = validator()?.getMetadataStorage();
  const rules = storage?.getTargetValidationMetadatas(dto, '', true, false);
  return rules?.filter(({ target }) => target === dto) ?? [];
}

/** A mapped type copies a rule into a plain object. */
export function isCopied(rule: Rule): boolean {
  return rule.constructor.name === 'Object';
}

/** The keys that a property can have in a payload: its own, and one from `@Expose({ name })`. */
export function keysOf(dto: Type, key: string): string[] {
  const alias = transformer()?.findExposeMetadata(dto, key)?.options.name;
  return alias && alias !== key ? [key, alias] : [key];
}

/** What `@Type()` says. Its callback is shown the object that is read, and the one that is made. */
export interface TypeHint {
  readonly typeFunction: (copy?: {
    object: object;
    newObject: object;
    property: string;
  }) => unknown;
  readonly reflectedType?: unknown;
  readonly options?: {
    discriminator?: { property: string; subTypes: { name: string; value: Type }[] };
  };
}

export function typeHintOf(dto: Type, key: string): TypeHint | undefined {
  return transformer()?.findTypeMetadata(dto, key);
}

export function addTypeHint(dto: Type, key: string, typeFunction: TypeHint['typeFunction']): void {
  const hint = { typeFunction: typeFunction as () => Type, reflectedType: undefined, options: {} };
  transformer()?.addTypeMetadata({ ...hint, target: dto, propertyName: key });
}

/** Has class-transformer pass a property's incoming value through `transformFn`. */
export function transformInput(
  dto: Type,
  key: string,
  transformFn: (input: { value: unknown; obj: Record<string, unknown> }) => unknown,
): void {
  const options = { toClassOnly: true };
  transformer()?.addTransformMetadata({ target: dto, propertyName: key, transformFn, options });
}

/** Reflection lists no properties, so these come from the packages whose decorators do. */
export function decoratedKeys(dto: Type): Set<string> {
  const hints = transformer()?.['_typeMetadatas'] as Map<Type, Map<string, unknown>> | undefined;
  const keys = lineage(dto).flatMap((ancestor) => [
    ...(hints?.get(ancestor)?.keys() ?? []),
    ...ownRules(ancestor).map(({ propertyName }) => propertyName),
    ...Object.keys(pluginProperties(ancestor)),
  ]);
  return new Set([...keys, ...documentedKeys(dto)]);
}

// @nestjs/swagger. Writing to its keys documents an ID with no import of that package.

const PROPERTY = 'swagger/apiModelProperties';
const PROPERTY_NAMES = 'swagger/apiModelPropertiesArray';
const PARAMETERS = 'swagger/apiParameters';

interface Documented {
  readonly type?: unknown;
}

function documentedKeys(dto: Type): string[] {
  return read<string[]>(PROPERTY_NAMES, dto.prototype)?.map((name) => name.slice(1)) ?? [];
}

/** What the compiler plugin wrote. Swagger itself reads it only when it builds the document. */
function pluginProperties(
  dto: Type & { _OPENAPI_METADATA_FACTORY?: () => Record<string, Documented> },
): Record<string, Documented | undefined> {
  return dto._OPENAPI_METADATA_FACTORY?.() ?? {};
}

/** The types that `@ApiProperty()` and the plugin give to a property, or to its items. */
export function documentedTypes(dto: Type, key: string): unknown[] {
  const fromPlugin = lineage(dto).map((ancestor) => pluginProperties(ancestor)[key]);
  return [read<Documented>(PROPERTY, dto.prototype, key), ...fromPlugin].flatMap((options) => {
    const type = options?.type;
    // Like Swagger, this knows `type: () => Item` by the name that the function gets from its key.
    return typeof type === 'function' && type.name === 'type' ? (type as () => unknown)() : type;
  });
}

/** The app's own `@ApiProperty()` merges with this, in either order. */
export function documentField(dto: Type, key: string, schema: { type: string }): void {
  const prototype = dto.prototype as object;
  const names = [...new Set([...documentedKeys(dto), key])].map((name) => `:${name}`);
  Reflect.defineMetadata(PROPERTY_NAMES, names, prototype);
  const given = Reflect.getOwnMetadata(PROPERTY, prototype, key) as object | undefined;
  Reflect.defineMetadata(PROPERTY, { ...schema, ...given, type: schema.type }, prototype, key);
}

/** Shows a path or query parameter as a string, unless the app has given it a type. */
export function documentAsString(handler: object, { key, source }: Parameter): void {
  const all = read<({ name: string; in: string } & Documented)[]>(PARAMETERS, handler) ?? [];
  const given = all.find((each) => each.name === key && each.in === source);
  if (given?.type || (given && 'schema' in given)) return;
  const parameter = { name: key, in: source, ...given, type: String };
  Reflect.defineMetadata(PARAMETERS, [...all.filter((it) => it !== given), parameter], handler);
}
