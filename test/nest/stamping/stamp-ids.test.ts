import { describe, expect, test } from '@jest/globals';
import { Body, Controller, Get, Patch, Post, Put, Req } from '@nestjs/common';
import * as nest from '@nestjs/common';
import { ParseArrayPipe, UseInterceptors, UsePipes } from '@nestjs/common';
import { APP_INTERCEPTOR } from '@nestjs/core';
import { FileInterceptor } from '@nestjs/platform-express';
import { z } from 'zod';
import { KeepIds, SnowflakeId, SnowflakeInterceptor, StampIds } from '../../../lib/index.js';
import { fault, T } from '../../support/boot.js';
import { echo } from '../../support/echo.js';
import { FRESH, Item, Order, SENT, STAMPED } from '../../support/dtos.js';
import { PLATFORMS, serve, strictPipe } from '../../support/http.js';

const schema = z
  .strictObject({
    note: z.string(),
    items: z.array(z.strictObject({ sku: z.string() }).readonly()).readonly(),
  })
  .readonly();

/** Before Nest 12, an app has its own pipe for a schema. */
const ZodBody = () =>
  nest.StandardSchemaValidationPipe
    ? Body({ schema, pipes: [new nest.StandardSchemaValidationPipe()] })
    : Body({
        transform: (body) =>
          schema.safeParse(body).data ?? Promise.reject(new nest.BadRequestException()),
      });

/** Replaces a method, as tracing and transaction decorators do. */
const Wrapped = () => (_, __, descriptor) => {
  const method = descriptor.value;
  descriptor.value = function (...args) {
    return method.apply(this, args);
  };
  for (const key of Reflect.getMetadataKeys(method)) {
    Reflect.defineMetadata(key, Reflect.getMetadata(key, method), descriptor.value);
  }
};

@Controller()
class Orders {
  @StampIds()
  @Post('above')
  above(@Body() order: Order) {
    return order;
  }

  @UsePipes(strictPipe())
  @Put('below')
  @Wrapped()
  @StampIds()
  below(@Body() order: Order) {
    return order;
  }

  @Post('bulk')
  @StampIds({ dto: Order })
  bulk(@Body(new ParseArrayPipe({ items: Order, whitelist: true })) orders: Order[]) {
    return orders;
  }

  @Post('zod')
  @StampIds({ fields: ['id', ' items.id '] })
  zod(@ZodBody() order: object) {
    return order;
  }

  @Post('keys')
  @StampIds({ dto: Item })
  keys(
    @Body('order') order: Order,
    @Body('items') items: Item[],
    @Body('more') more: string,
    @Req() req,
  ) {
    return { order, items, more, raw: req.body.order.id };
  }

  @Post('text')
  @StampIds()
  text(@Body('order', { transform: (text) => JSON.parse(text) }) order: Order) {
    return order;
  }

  @UseInterceptors(FileInterceptor('file'))
  @Post('form')
  @StampIds()
  form(@Body() item: Item) {
    return item;
  }

  @Patch('receipt')
  @StampIds({ request: false, response: Item })
  receipt(@Body() item: Item) {
    return { sku: item.sku, had: item.id ?? null };
  }

  @Post('intercepted')
  @UseInterceptors(SnowflakeInterceptor)
  intercepted(@Body() order: Order) {
    return order;
  }
}

describe.each(PLATFORMS)('on %s', (platform) => {
  test.each([0, 1])('stamps in any decorator order, with %i global pipes', async (count) => {
    const { http } = await serve(Orders, { platform, pipes: count ? [strictPipe()] : [] });
    expect((await http.post('/above').send(SENT)).body).toEqual(STAMPED);
    expect((await http.put('/below').send(SENT)).body).toEqual(STAMPED);
    expect((await http.post('/bulk').send([SENT, SENT])).body).toEqual([STAMPED, STAMPED]);
    await http.put('/below').expect(400);
    await http.post('/bulk').send(SENT).expect(400);
  });

  test('stamps what a strict, read-only Zod schema gives', async () => {
    const { http } = await serve(Orders, { platform });
    expect((await http.post('/zod').send(SENT)).body).toEqual(STAMPED);
    await http.post('/zod').send({ note: 7 }).expect(400);
  });

  test.each(['/above', '/intercepted'])('%s is a 503 while no ID can be issued', async (path) => {
    const time = { now: T };
    const options = { clock: () => time.now, onClockBackwards: 'throw' };
    const { http } = await serve(Orders, { platform, options });
    await http.post(path).send(SENT).expect(201);
    time.now -= 5000;
    const { body } = await http.post(path).send(SENT).expect(503);
    expect(body.message).toMatch('CLOCK_BACKWARDS');
    time.now += 5001;
    await http.post(path).send(SENT).expect(201);
  });
});

test.each(['/above', '/intercepted'])('a wait in %s leaves the event loop free', async (path) => {
  const time = { now: T };
  const options = { clock: () => time.now, onClockBackwards: 'wait', maxWaitMs: 30_000 };
  const { http, ids } = await serve(Orders, { options, pipes: [strictPipe()] });
  const last = ids.nextId();
  time.now -= 20;
  // Only a timer moves the clock on, and only once the request is waiting.
  const timer = setInterval(() => ids.status().waits > 0 && (time.now = T + 1), 5).unref();
  const { body } = await http.post(path).send(SENT);
  clearInterval(timer);
  expect(body).toEqual(STAMPED);
  expect(BigInt(body.id)).toBeGreaterThan(BigInt(last));
});

test('stamps a handler that a tracing library wraps at boot, after the module', async () => {
  const controller = echo({ type: Order, decorators: [Post(), StampIds()] });
  const prepare = () => {
    const descriptor = Object.getOwnPropertyDescriptor(controller.prototype, 'handle');
    Wrapped()(controller.prototype, 'handle', descriptor);
    Object.defineProperty(controller.prototype, 'handle', descriptor);
  };
  const { http } = await serve(controller, { prepare });
  expect((await http.post('/').send(SENT)).body).toEqual(STAMPED);
});

test('a hint goes to the one parameter that needs it', async () => {
  const { http } = await serve(Orders, { pipes: [strictPipe()] });
  const { body } = await http.post('/keys').send({ order: SENT, items: SENT.items, more: '9' });
  expect(body).toEqual({ order: STAMPED, items: STAMPED.items, more: '9', raw: body.order.id });
});

test('stamps what a pipe has parsed, and a form', async () => {
  const plain = await serve(Orders);
  const text = await plain.http.post('/text').send({ order: JSON.stringify(SENT) });
  expect(text.body).toEqual(STAMPED);
  const { http } = await serve(Orders, { pipes: [strictPipe()] });
  const form = await http.post('/form').field({ id: '7', sku: 'a' });
  expect(form.body).toEqual({ id: FRESH, sku: 'a' });
});

test('stamps a copy of a default, which all requests share', async () => {
  const fallback = { items: [{}] };
  const stored = [];
  @Controller()
  class Defaults {
    @Post()
    @StampIds()
    create(@Body('order', { transform: (order) => order ?? fallback }) order: Order) {
      stored.push(order, ...order.items);
    }
  }
  const { http } = await serve(Defaults);
  await http.post('/').send({});
  await http.post('/').send({});
  expect([...new Set(stored.map(({ id }) => id))]).toEqual(Array(4).fill(FRESH));
});

test('can fill the reply alone', async () => {
  const { http } = await serve(Orders);
  const { body } = await http.patch('/receipt').send({ id: '7', sku: 'a' });
  expect(body).toEqual({ id: FRESH, sku: 'a', had: null });
});

test('uses each app’s generator, once for each field, beside a global interceptor', async () => {
  const providers = [{ provide: APP_INTERCEPTOR, useClass: SnowflakeInterceptor }];
  const real = await serve(Orders, { providers, options: { workerId: 5 } });
  const fake = await serve(Orders, { override: { nextId: () => '1' } });
  const { body } = await real.http.post('/above').send(SENT);
  expect(real.ids.parse(body.id).workerId).toBe(5);
  expect(real.ids.status().issued).toBe(3);
  await fake.http.post('/above').send({ note: 'n' }).expect(201, { id: '1', note: 'n' });
});

describe('does not boot', () => {
  class Unmarked {}
  class Elsewhere {
    @SnowflakeId({ generator: 'missing' }) id!: string;
  }
  class Numbered {
    @SnowflakeId() id!: number;
  }

  function controller(options, ...types) {
    @Controller()
    class Broken {
      create() {}
    }
    const { prototype } = Broken;
    Reflect.defineMetadata('design:paramtypes', types, prototype, 'create');
    types.forEach((_, at) =>
      Body(types.length > 1 ? `k${at}` : undefined)(prototype, 'create', at),
    );
    const descriptor = Object.getOwnPropertyDescriptor(prototype, 'create');
    for (const decorate of [Get(), StampIds(options)]) decorate(prototype, 'create', descriptor);
    return Broken;
  }

  test.each([
    ['an interface', {}, [Object], /Broken.create has nothing to stamp/],
    ['an array with no hint', {}, [Array], /nothing to stamp/],
    ['a class with no mark', {}, [Unmarked], /nothing to stamp/],
    ['no payload', { dto: Order }, [], /nothing to stamp/],
    ['a hint with no mark', { dto: Unmarked }, [Array], /Invalid dto/],
    [
      'a hint that fits two',
      { dto: Order },
      [Array, Array],
      /fits several parameters of Broken.create/,
    ],
    ['a path with brackets', { fields: ['items[].id'] }, [Object], /no brackets/],
    ['a path into a prototype', { fields: ['__proto__.id'] }, [Object], /Invalid path/],
    ['an unknown generator', {}, [Elsewhere], /no generator named 'missing'/],
    ['a number on a wide layout', {}, [Numbered], /would be rounded/],
  ])('with %s', async (_, options, types, message) => {
    await expect(serve(controller(options, ...types))).rejects.toThrow(message);
  });

  test('with a wrong option, or in a wrong place', () => {
    expect(() => StampIds({ feilds: ['id'] })).toThrow(fault('INVALID_OPTION'));
    expect(() => StampIds({ keep: true, request: false })).toThrow(/use @KeepIds\(\)/);
    expect(() => KeepIds({ dto: Order })(Unmarked)).toThrow(/put it on a method/);
    const descriptor = { value() {} };
    KeepIds()({}, 'create', descriptor);
    expect(() => StampIds()({}, 'create', descriptor)).toThrow(/only one of/);
    expect(() => StampIds()(Unmarked)).toThrow(/Put it on a method/);
  });
});

test('an object sent in place of a bulk body keeps no ID of the client', async () => {
  const bulk = echo({ type: Array, decorators: [Post(), StampIds({ dto: Item })] });
  const { http } = await serve(bulk);
  const { body } = await http.post('/').send({ 0: { id: '7', sku: 'a' }, length: 1 });
  expect(body[0]).toEqual({ id: FRESH, sku: 'a' });
});
