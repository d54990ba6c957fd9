import { Inject, mixin, Optional, UseInterceptors } from '@nestjs/common';
import type { ArgumentMetadata, CallHandler, ExecutionContext, Type } from '@nestjs/common';
import { ModuleRef } from '@nestjs/core';
import { isObservable, type Observable } from 'rxjs';
import { invalidOption, SnowflakeError } from '../../format/error.js';
import { OptionBag, refuse, type Setting } from '../../options/setting.js';
import { Generators } from '../generators.js';
import { SnowflakeService } from '../service.js';
import { erase, generatorFor, stamp } from './stamp.js';
import { enhancersOf, handlerOf, INTERCEPTORS, withMarkedFields, PIPES } from './payload.js';
import { type Parameter, payloadParameters, type PlannedParameter } from './payload.js';
import { hasFields, type Plan, planOfPaths, planOfType, reachable } from './plan.js';
import { type Filling, prepareReplies } from './reply.js';
import { findSlots, SlotFinder } from './slots.js';

/** The options of {@link StampIds}. */
export interface StampIdsOptions {
  /** The payload's class, or its items', where the parameter is an array or an interface. */
  dto?: Type;
  /** Where IDs go in a payload that has no class, such as `['id', 'items.id']`. */
  fields?: string[];
  /**
   * `false` gives the payload no new IDs. A client's are still removed.
   * @default true
   */
  request?: boolean;
  /**
   * Fills the empty marked fields of the reply. Name its class if the handler returns plain objects.
   * @default false
   */
  response?: boolean | Type;
}

type Options = OptionBag<keyof StampIdsOptions>;

const STAMP_IDS = Symbol.for('nestjs-snowflake-id/stamp-ids');

export function isStampIds(interceptor: unknown): boolean {
  return typeof interceptor === 'function' && STAMP_IDS in interceptor;
}

/**
 * Stamps this handler's payload after all its pipes, whatever the HTTP method, and sends bigints in
 * its reply as strings. It needs no interceptor. With nothing to stamp, the app does not boot.
 * @example
 * @Post('bulk')
 * @StampIds({ dto: CreateOrderDto })
 * createMany(@Body() orders: CreateOrderDto[]) {}
 */
export function StampIds(options: StampIdsOptions = {}): MethodDecorator {
  const bag = new OptionBag(options, ['dto', 'fields', 'request', 'response']);
  return (prototype, method, descriptor) => {
    if (!descriptor) {
      const fix = 'Put it on a method. A controller takes @UseInterceptors(SnowflakeInterceptor).';
      throw invalidOption('place for @StampIds()', prototype, fix);
    }
    const stamper = stamperFor(prototype.constructor as Type, String(method), bag);
    UseInterceptors(stamper)(prototype, method, descriptor);
  };
}

/**
 * One class is the handler's last interceptor and its payload's last pipe. Nest builds it for each
 * app, so it has that app's generators.
 */
function stamperFor(host: Type, method: string, options: Options): Type {
  const request = options.boolean('request', true);

  class Stamper {
    static readonly [STAMP_IDS] = true;
    private readonly generators: Generators;
    private readonly filling = fillingOf(options.get('response'));
    private readonly parameters = plannedParameters(host, method, options);

    // By now every decorator has run, and Nest has yet to read the handler's enhancers.
    constructor(
      @Optional() @Inject(SnowflakeService) ids: SnowflakeService | undefined,
      @Inject(ModuleRef) app: ModuleRef,
    ) {
      if (!this.filling && (!request || this.parameters.length === 0)) {
        throw nothingToStamp(host, method);
      }
      this.generators = new Generators(ids, app);
      const handler = handlerOf(host, method);
      putLast(INTERCEPTORS, handler, Stamper);
      for (const { pipes } of this.parameters) {
        if (!pipes) putLast(PIPES, handler, Stamper);
        else if (!pipes.includes(Stamper)) pipes.push(Stamper);
      }
    }

    onModuleInit(): void {
      const roots = [...this.parameters, this.filling].flatMap((each) => each?.plan ?? []);
      for (const { fields } of roots.flatMap(reachable)) {
        for (const field of fields) generatorFor(field, this.generators);
      }
    }

    intercept(context: ExecutionContext, next: CallHandler): Observable<unknown> {
      // So that no pipe, and no other view of the payload, gets the client's values.
      erase(findSlots(context, this.parameters));
      return prepareReplies(context, next.handle(), this.generators, this.filling);
    }

    transform(value: unknown, { type, data, metatype }: ArgumentMetadata): unknown {
      if (type !== 'body') return value;
      const sameKey = this.parameters.filter(({ key }) => key === data);
      const parameter = sameKey.find((each) => each.metatype === metatype) ?? sameKey[0];
      const finder = new SlotFinder();
      const payload = finder.search(value, parameter);
      if (request) return stamp(finder.slots, this.generators)?.then(() => payload) ?? payload;
      erase(finder.slots);
      return payload;
    }
  }
  return mixin(Stamper);
}

function putLast(kind: string, handler: object, enhancer: unknown): void {
  const others = enhancersOf(kind, handler).filter((each) => each !== enhancer);
  Reflect.defineMetadata(kind, [...others, enhancer], handler);
}

function markedClass(given: Setting): Plan {
  const plan = planOfType(given.value);
  return plan && hasFields(plan) ? plan : refuse(given, 'Use a class with a @SnowflakeId() field.');
}

function fillingOf(response: Setting | undefined): Filling | undefined {
  if (!response || response.value === false) return undefined;
  return response.value === true ? {} : { plan: markedClass(response) };
}

function plannedParameters(host: Type, method: string, options: Options): PlannedParameter[] {
  const parameters = payloadParameters(host, method);
  const [dto, fields] = [options.get('dto'), options.get('fields')];
  if (dto && fields) refuse(fields, 'Give dto or fields, not both.');
  const plan = dto ? markedClass(dto) : fields && planOfPaths(fields.value);
  if (!plan) return withMarkedFields(parameters);

  // The hint is for the one parameter that needs it or, of several, for the whole payload.
  const possible = parameters.filter(canBeDto);
  const unmarked = possible.filter((each) => withMarkedFields([each]).length === 0);
  const candidates = unmarked.length > 0 ? unmarked : possible;
  if (candidates.length === 0) throw nothingToStamp(host, method);
  const hinted = candidates.length > 1 ? unmarked.find(({ key }) => !key) : candidates[0];
  if (!hinted) {
    const fix = `It fits several parameters of ${host.name}.${method}. Take the payload as one.`;
    return refuse((dto ?? fields)!, fix);
  }
  return [{ ...hinted, plan }, ...withMarkedFields(parameters.filter((each) => each !== hinted))];
}

function canBeDto({ metatype }: Parameter): boolean {
  const isScalar = ([String, Number, Boolean, BigInt] as unknown[]).includes(metatype);
  return !isScalar && !isObservable((metatype as Type | undefined)?.prototype);
}

function nothingToStamp(host: Type, method: string): SnowflakeError {
  return new SnowflakeError(
    'INVALID_OPTION',
    `@StampIds() on ${host.name}.${method} has nothing to stamp. Give it a payload parameter whose ` +
      'class has a @SnowflakeId() field, or holds one through @Type(). For an array, an ' +
      "interface or a schema, add { dto: ItemDto } or { fields: ['id'] }.",
  );
}
