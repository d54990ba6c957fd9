// Inputs that once gave a wrong result. Those that need another transport are in test/e2e/stack.
import { describe, expect, jest, test } from '@jest/globals';
import { ClassSerializerInterceptor, Controller, Get, Patch, Post, Query } from '@nestjs/common';
import { UseInterceptors, ValidationPipe } from '@nestjs/common';
import { APP_INTERCEPTOR } from '@nestjs/core';
import { PartialType, SwaggerModule } from '@nestjs/swagger';
import { Exclude } from 'class-transformer';
import { IsArray, registerDecorator } from 'class-validator';
import { nextSnowflakeId, SnowflakeId, SnowflakeInterceptor } from '../../../lib/index.js';
import { SnowflakeService, StampIds } from '../../../lib/index.js';
import { FRESH, Item, Order } from '../../support/dtos.js';
import { echo } from '../../support/echo.js';
import { serve, strictPipe } from '../../support/http.js';

const providers = [{ provide: APP_INTERCEPTOR, useClass: SnowflakeInterceptor }];
const intercept = () => UseInterceptors(SnowflakeInterceptor);
const start = (type, decorators, setup = {}) => serve(echo({ type, decorators }), setup);
const posted = async (type, body, setup?) =>
  (await (await start(type, [Post(), intercept()], setup)).http.post('/').send(body)).body;

class OrderUpdate extends PartialType(Order) {}

test('an update or a search by POST gains no ID', async () => {
  await expect(start(OrderUpdate, [Post()], { providers })).rejects.toThrow(/mapped type/);
  const { http } = await start(OrderUpdate, [Post(), StampIds({ request: false })], { providers });
  await http.post('/').send({ id: '7', note: 'n' }).expect(201, { note: 'n' });
});

test('a PATCH never orphans a line: its ID is a 400, or is kept', async () => {
  const setup = { providers, pipes: [strictPipe()] };
  const sent = { id: '7', items: [{ id: '8', sku: 'a' }, { sku: 'b' }] };
  const plain = await start(OrderUpdate, [Patch()], setup);
  const { body } = await plain.http.patch('/').send(sent).expect(400);
  expect(body.message).toEqual(['items.0.id is set by the server and must be left out']);
  const keeping = await start(OrderUpdate, [Patch(), StampIds({ keep: true })], setup);
  expect((await keeping.http.patch('/').send(sent)).body).toEqual({
    items: [sent.items[0], { id: FRESH, sku: 'b' }],
  });
});

test.each([
  ['Item[]', Array],
  ["Partial<Order> or Omit<Order, 'id'>", Object],
])('a body typed %s does not boot', async (_, type) => {
  await expect(start(type, [Post(), intercept()])).rejects.toThrow(
    /class is unknown.*dto: ItemDto/,
  );
});

test.each([false, true])(
  'under the Swagger plugin, with the document built: %s',
  async (isBuilt) => {
    class Cart {
      @IsArray() lines!: Item[];

      // What the plugin writes.
      static _OPENAPI_METADATA_FACTORY() {
        return { lines: { required: true, type: () => [Item] } };
      }
    }
    const info = { title: 'Carts', version: '1' };
    const prepare = (app) =>
      isBuilt && SwaggerModule.createDocument(app, { openapi: '3.0.0', info });
    expect(await posted(Cart, { lines: [{ id: '7' }] }, { prepare })).toEqual({
      lines: [{ id: FRESH }],
    });
  },
);

test.each(['ord', true, false])('publicId: %p names its replacement', (publicId) => {
  expect(() => SnowflakeId({ publicId })).toThrow(/publicId is removed.*toPublicId/);
});

describe.each([
  ['nextSnowflakeId()', nextSnowflakeId],
  ["''", () => ''],
])('a field whose default is %s', (_, initial) => {
  class Defaulted {
    @SnowflakeId() id: string = initial();
  }

  test.each([1, 2])('is stamped under %i pipes', async (count) => {
    const pipes = Array.from({ length: count }, () => strictPipe());
    expect(await posted(Defaulted, {}, { pipes })).toEqual({ id: FRESH });
  });

  test('stays empty in a PATCH', async () => {
    const { http } = await start(Defaulted, [Patch(), intercept()], { pipes: [strictPipe()] });
    await http.patch('/').send({}).expect(200, {});
  });

  test("still refuses a client's value where only the pipe guards it", async () => {
    const search = echo({ type: Defaulted, decorators: [Get()], parameter: Query() });
    const { http } = await serve(search, { pipes: [new ValidationPipe()] });
    await http.get('/').expect(200);
    await http.get('/?id=7').expect(400);
  });
});

test('@StampIds({ request: false }) alone boots', async () => {
  const { http } = await start(Order, [Post(), StampIds({ request: false })]);
  await http.post('/').send({ id: '7' }).expect(201, {});
});

test('a number field on a wide layout does not boot under the interceptor', async () => {
  class Numbered {
    @SnowflakeId() id!: number;
  }
  await expect(start(Numbered, [Post()], { providers })).rejects.toThrow(/Numbered.id.*rounded/);
});

test('a DTO class may be named Set', async () => {
  class Set {
    @SnowflakeId() id!: string;
  }
  expect(await posted(Set, { id: '7' })).toEqual({ id: FRESH });
});

test.each(['snowflakeId', 'isSnowflakeId'])('another rule may be named %s', async (name) => {
  class Ruled extends Item {}
  for (const propertyName of ['id', 'sku']) {
    registerDecorator({ name, target: Ruled, propertyName, validator: { validate: () => true } });
  }
  const body = await posted(Ruled, { id: '7', sku: 'a' }, { pipes: [strictPipe()] });
  expect(body).toEqual({ id: FRESH, sku: 'a' });
});

test("a spy on the prototype's nextId applies", async () => {
  const spy = jest.spyOn(SnowflakeService.prototype, 'nextId').mockReturnValue('2');
  const body = await posted(Item, {}).finally(() => spy.mockRestore());
  expect(body).toEqual({ id: '2' });
});

test.each([7, 7n])(
  'a throwing getter that the serializer skips does no harm, beside %p',
  async (id) => {
    const withGetter = (object) =>
      Object.defineProperty(object, 'lazy', { enumerable: true, get: () => JSON.parse('{') });
    class Hidden {
      id = id;
      @Exclude() declare lazy: unknown;
    }
    @Controller()
    class Replies {
      @Get('json')
      @intercept()
      json() {
        return withGetter({ id, toJSON: () => ({ id }) });
      }

      @Get('excluded')
      @UseInterceptors(ClassSerializerInterceptor, SnowflakeInterceptor)
      excluded() {
        return withGetter(new Hidden());
      }
    }
    const { http } = await serve(Replies);
    for (const path of ['/json', '/excluded'])
      await http.get(path).expect(200, { id: id === 7 ? 7 : '7' });
  },
);
