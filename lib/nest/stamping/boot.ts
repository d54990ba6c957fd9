import type { CallHandler, ExceptionFilter, ExecutionContext, Type } from '@nestjs/common';
import { DiscoveryService, HttpAdapterHost } from '@nestjs/core';
import type { ApplicationConfig, ModuleRef, ModulesContainer } from '@nestjs/core';
import type { Observable } from 'rxjs';
import { Generators } from '../generators.js';
import * as metadata from '../validation/metadata.js';
import { ParseSnowflakePipe } from '../validation/pipe.js';
import { Call } from './call.js';
import { fallbackFilter } from './errors.js';
import { ADDED, handlerOf, isAdded, methodsOf, Route, routeOf, WRAPPER } from './route.js';

/** Where the interceptor leaves its app's generators, on the context that all interceptors share. */
export const GENERATORS = Symbol.for('nestjs-snowflake-id/generators');

export type Context = ExecutionContext & { [GENERATORS]?: Generators };

/** Picks the row of the table. Only now is it certain whether the interceptor applies. */
export function startCall(route: Route, context: Context, next: CallHandler): Observable<unknown> {
  const [generators, transport] = [context[GENERATORS], context.getType()];
  const method = transport === 'http' ? context.getArgByIndex<Request>(0).method : undefined;
  const row = route.rowFor(generators !== undefined, method);
  return new Call(route, row, generators ?? new Generators(), transport).start(context, next);
}

/** Comes after interceptors that make the body, such as `FileInterceptor`. It holds no state. */
const lastInterceptor = {
  [ADDED]: true,
  intercept(context: Context, next: CallHandler): Observable<unknown> {
    const route = routeOf(context.getClass(), context.getHandler());
    return route.hasWork ? startCall(route, context, next) : next.handle();
  },
};

const apps = new WeakMap<ModulesContainer, Route[]>();

/** Call this while providers are constructed: after that, Nest has read the handlers. */
export function prepareApp(
  modules: ModulesContainer,
  app: ModuleRef,
  config: ApplicationConfig,
): Route[] {
  if (apps.has(modules)) return apps.get(modules)!;
  const routes = hostsOf(modules).flatMap((host) =>
    methodsOf(host)
      .filter((method) => metadata.kindOf(handlerOf(host, method)))
      .map((method) => new Route(host, method)),
  );
  apps.set(modules, routes);
  const http = (): HttpAdapterHost => app.get(HttpAdapterHost, { strict: false });
  // Global filters do not reach a gateway.
  const [usual, ofGateway] = [fallbackFilter(http, config), fallbackFilter(http)];
  for (const route of routes) {
    prepareRoute(route);
    addFilter(route.host, route.kind === 'gateway' ? ofGateway : usual);
  }
  return routes;
}

/** Controllers, and the providers among which resolvers and gateways are. */
function hostsOf(modules: ModulesContainer): Type[] {
  const discovery = new DiscoveryService(modules);
  const types = [...discovery.getControllers(), ...discovery.getProviders()].map(
    ({ metatype, token, inject }) => (inject || !metatype ? token : metatype) as Type,
  );
  return [...new Set(types)].filter((type) => typeof type === 'function' && type.prototype);
}

function prepareRoute(route: Route): void {
  const { host, method, parameters } = route;
  const handler = handlerOf(host, method);
  for (const parameter of parameters) {
    const isInUrl = route.kind === 'http' && ['path', 'query'].includes(parameter.source!);
    // Swagger shows a bigint as an int64, which the clients that it generates would round.
    const isBigInt = parameter.type === BigInt && parameter.pipes.some(isIdPipe);
    if (isInUrl && isBigInt) metadata.documentAsString(handler, parameter);
  }
  if (route.hasWork && !route.endsWithInterceptor) {
    const others = metadata.listOf('interceptors', handler).filter((it) => !isAdded(it));
    metadata.setList('interceptors', handler, [...others, lastInterceptor]);
  }
  if (route.payloads.length === 0) return;
  if (metadata.httpMethodOf(handler) !== undefined) metadata.addRequestParameter(host, method);
  if (!Reflect.hasMetadata(WRAPPER, handler)) wrapMethod(route);
}

function isIdPipe(pipe: unknown): boolean {
  const instance: unknown = typeof pipe === 'function' ? pipe.prototype : pipe;
  return pipe === ParseSnowflakePipe || instance instanceof ParseSnowflakePipe;
}

/**
 * Stamps between the pipes and the handler. A last pipe could not do that safely, because a pipe is
 * not told which call it serves. When the app itself calls the method, nothing changes.
 */
function wrapMethod({ host, method, kind }: Route): void {
  // On the class that has the method, since a new key in a subclass would reorder its routes.
  const prototypes = metadata.lineage(host).map(({ prototype }) => prototype as object);
  const owner = prototypes.find((prototype) => Object.hasOwn(prototype, method))!;
  const original = handlerOf(host, method) as (...args: unknown[]) => unknown;

  function wrapper(this: object, ...args: unknown[]): unknown {
    const call = Call.take(wrapper, args) ?? (kind === 'field' ? fieldCall(this) : undefined);
    const wait = call?.stamp(args);
    return wait ? wait.then(() => original.apply(this, args)) : original.apply(this, args);
  }

  /** By default, Nest runs no interceptor for a GraphQL field resolver. */
  function fieldCall(resolver: object): Call {
    const route = routeOf(resolver.constructor as Type, wrapper);
    return new Call(route, route.rowFor(route.isBound), new Generators(), 'graphql');
  }

  for (const key of Reflect.getOwnMetadataKeys(original)) {
    Reflect.defineMetadata(key, Reflect.getOwnMetadata(key, original), wrapper);
  }
  Reflect.defineMetadata(WRAPPER, wrapper, wrapper);
  const { name, length } = Object.getOwnPropertyDescriptors(original);
  Object.defineProperties(Object.assign(wrapper, original), { name, length });
  Object.defineProperty(owner, method, { value: wrapper });
}

/** First in the list, so that Nest asks it last. It replaces the filter of an earlier app. */
function addFilter(host: Type, filter: ExceptionFilter): void {
  const others = metadata.listOf('filters', host).filter((it) => !isAdded(it));
  metadata.setList('filters', host, [Object.assign(filter, { [ADDED]: true }), ...others]);
}
