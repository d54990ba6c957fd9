import type { CallHandler, ExceptionFilter, ExecutionContext, Type } from '@nestjs/common';
import { DiscoveryService, HttpAdapterHost } from '@nestjs/core';
import type { ApplicationConfig, ModuleRef, ModulesContainer } from '@nestjs/core';
import type { Observable } from 'rxjs';
import { Generators } from '../generators.js';
import * as metadata from '../validation/metadata.js';
import { ParseSnowflakePipe } from '../validation/pipe.js';
import { Call } from './call.js';
import { fallbackFilter } from './errors.js';
import { cannotStamp, unclearIn, unsuitedIn } from './faults.js';
import { ADDED, handlerOf, isAdded, isInterceptor, methodsOf, WRAPPER } from './route.js';
import { Route, routeOf } from './route.js';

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

/** The handlers of one app. */
export class Handlers {
  private static readonly ofApp = new WeakMap<ModulesContainer, Handlers>();
  private readonly routes: Route[];
  private isChecked = false;

  /** Call this while providers are constructed: after that, Nest has read the handlers. */
  static prepare(modules: ModulesContainer, app: ModuleRef, config: ApplicationConfig): Handlers {
    if (!this.ofApp.has(modules)) this.ofApp.set(modules, new Handlers(modules, app, config));
    return this.ofApp.get(modules)!;
  }

  private constructor(
    modules: ModulesContainer,
    app: ModuleRef,
    private readonly config: ApplicationConfig,
  ) {
    this.routes = hostsOf(modules).flatMap((host) =>
      methodsOf(host)
        .filter((method) => metadata.kindOf(handlerOf(host, method)))
        .map((method) => new Route(host, method)),
    );
    this.routes.forEach(prepareRoute);
    const http = (): HttpAdapterHost => app.get(HttpAdapterHost, { strict: false });
    const globalFilters = (): (ExceptionFilter | Type)[] => [
      ...config.getGlobalFilters(),
      ...config.getGlobalRequestFilters().map(({ metatype }) => (metatype ?? Object) as Type),
    ];
    // Global filters do not reach a gateway.
    const [usual, ofGateway] = [globalFilters, () => []].map((it) => fallbackFilter(it, http));
    for (const { host, kind } of this.routes)
      addFilter(host, kind === 'gateway' ? ofGateway : usual);
  }

  /** Throws one error that lists every handler that cannot be stamped as it is. */
  check(generators: Generators): void {
    if (this.isChecked) return;
    this.isChecked = true;
    const isGlobal = [
      ...this.config.getGlobalInterceptors(),
      ...this.config.getGlobalRequestInterceptors().map(({ metatype }) => metatype),
    ].some(isInterceptor);
    const faults = this.routes.flatMap((route): [Route, string][] => {
      const isIntercepted = isGlobal || route.isBound;
      const fault = unclearIn(route, isIntercepted) ?? unsuitedIn(route, isIntercepted, generators);
      return fault ? [[route, fault]] : [];
    });
    if (faults.length > 0) throw cannotStamp(faults);
  }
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
