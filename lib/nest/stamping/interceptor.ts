import { Inject, Injectable, Optional } from '@nestjs/common';
import type { CallHandler, ExecutionContext, NestInterceptor } from '@nestjs/common';
import { ApplicationConfig, ModuleRef, ModulesContainer } from '@nestjs/core';
import { map, type Observable } from 'rxjs';
import { Generators } from '../generators.js';
import { SnowflakeService } from '../service.js';
import { withoutBigInts } from './bigints.js';
import { type Context, GENERATORS, prepareApp, startCall } from './boot.js';
import { checkApp, checkCall } from './faults.js';
import { INTERCEPTOR, type Route, routeOf } from './route.js';

const convertReplies = map(withoutBigInts);

/** The routes, and the apps' lists of them, that have been found to need no guess. */
const clear = new WeakSet<Route | Route[]>();

/**
 * Gives a new ID to each `@SnowflakeId()` field of a creation, such as a POST, and sends bigints in
 * replies as strings. Bind it to a method or a controller, or globally. Where it would have to
 * guess what a handler means, the app does not boot.
 * @example
 * @Post()
 * @UseInterceptors(SnowflakeInterceptor)
 * create(@Body() order: CreateOrderDto) {}
 */
@Injectable()
export class SnowflakeInterceptor implements NestInterceptor {
  /** @internal */
  static readonly [INTERCEPTOR] = true;
  private readonly generators: Generators;
  private readonly routes: Route[] = [];

  constructor(
    @Optional() @Inject(SnowflakeService) ids?: SnowflakeService,
    @Inject(ModuleRef) app?: ModuleRef,
    @Inject(ApplicationConfig) private readonly config?: ApplicationConfig,
    @Inject(ModulesContainer) modules?: ModulesContainer,
  ) {
    this.generators = new Generators(ids, app);
    if (modules && app && config) this.routes = prepareApp(modules, app, config);
  }

  onModuleInit(): void {
    if (this.config && !clear.has(this.routes)) checkApp(this.routes, this.config, this.generators);
    clear.add(this.routes);
  }

  intercept(context: ExecutionContext, next: CallHandler): Observable<unknown> {
    const route = routeOf(context.getClass(), context.getHandler());
    if (!clear.has(route)) {
      checkCall(route);
      clear.add(route);
    }
    if (!route.hasWork) return convertReplies(next.handle());
    (context as Context)[GENERATORS] = this.generators;
    return convertReplies(
      route.endsWithInterceptor ? startCall(route, context, next) : next.handle(),
    );
  }
}
