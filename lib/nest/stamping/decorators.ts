import { type Type, UseInterceptors } from '@nestjs/common';
import { invalidOption } from '../../format/error.js';
import { OptionBag, refuse } from '../../options/setting.js';
import { SnowflakeInterceptor } from './interceptor.js';
import { DECLARATION, type Declaration } from './route.js';

/** The options of {@link KeepIds}. They are for a method whose payload has no class of its own. */
export interface KeepIdsOptions {
  /** The payload's class, or its items', where the parameter is an array or an interface. */
  dto?: Type;
  /** Where the IDs are in a payload that has no class, such as `['id', 'items.id']`. */
  fields?: string[];
}

/** The options of {@link StampIds}. */
export interface StampIdsOptions extends KeepIdsOptions {
  /**
   * Checks and keeps the IDs that arrive, and fills only the empty fields. On a PUT or PATCH, the
   * ID of the top object is removed.
   * @default false
   */
  keep?: boolean;
  /**
   * `false` gives the payload no new IDs. The top object's ID is removed, and any other is a 400.
   * @default true
   */
  request?: boolean;
  /**
   * Fills the empty marked fields of the reply. Name its class if the handler returns plain objects.
   * @default false
   */
  response?: boolean | Type;
}

/**
 * Gives new IDs to this handler's payload, whatever the HTTP method or the transport, and sends
 * bigints in its reply as strings. With nothing to stamp, the app does not boot.
 * @example
 * @Post('bulk')
 * @StampIds({ dto: CreateOrderDto })
 * createMany(@Body() orders: CreateOrderDto[]) {}
 */
export function StampIds(options: StampIdsOptions = {}): MethodDecorator {
  const bag = new OptionBag(options, ['dto', 'fields', 'keep', 'request', 'response']);
  const [keep, request] = [bag.boolean('keep', false), bag.boolean('request', true)];
  if (keep && !request) refuse(bag.get('keep')!, 'To keep IDs and make none, use @KeepIds().');
  return declare(
    { row: keep ? 'fill' : request ? 'create' : 'update', options: bag },
    'Put it on a method. A controller takes @UseInterceptors(SnowflakeInterceptor).',
  );
}

/**
 * Checks and keeps the IDs that arrive at a handler, or at every handler of a controller, and makes
 * none. It needs no `SnowflakeModule`. A kept ID is input, so authorise it as you would any other.
 * @example
 * @EventPattern('order.placed')
 * @KeepIds()
 * ship(@Payload() order: OrderDto) {}
 */
export function KeepIds(options: KeepIdsOptions = {}): MethodDecorator & ClassDecorator {
  const bag = new OptionBag(options, ['dto', 'fields']);
  const hasHint = bag.get('dto') ?? bag.get('fields');
  return declare({ row: 'keep', options: bag }, hasHint && 'With options, put it on a method.');
}

/** `whyNotOnClass` is given if the decorator is for methods only. */
function declare(
  declaration: Declaration,
  whyNotOnClass: string | undefined,
): MethodDecorator & ClassDecorator {
  return (target: object, method?: string | symbol, descriptor?: PropertyDescriptor) => {
    if (!descriptor && whyNotOnClass) throw invalidOption('decorator on', target, whyNotOnClass);
    const owner = (descriptor?.value ?? target) as object;
    if (Reflect.hasOwnMetadata(DECLARATION, owner)) {
      throw invalidOption('decorators on', owner, 'Use only one of @StampIds() and @KeepIds().');
    }
    Reflect.defineMetadata(DECLARATION, declaration, owner);
    UseInterceptors(SnowflakeInterceptor)(target, method!, descriptor!);
  };
}
