import { Body, Controller } from '@nestjs/common';
import { Subject } from 'rxjs';

/**
 * A class with one handler, `Echo.handle`, which returns its payload and reports it to `Echo.calls`.
 * `decorators` go on the method, and `onClass` on the class.
 */
export function echo({ type, decorators, parameter = Body(), onClass = [Controller()] }) {
  class Echo {
    static calls = new Subject();

    handle(payload) {
      Echo.calls.next(payload);
      return payload;
    }
  }
  const { prototype } = Echo;
  Reflect.defineMetadata('design:paramtypes', [type], prototype, 'handle');
  parameter(prototype, 'handle', 0);
  const descriptor = Object.getOwnPropertyDescriptor(prototype, 'handle');
  for (const decorate of decorators) decorate(prototype, 'handle', descriptor);
  for (const decorate of onClass) decorate(Echo);
  return Echo;
}
