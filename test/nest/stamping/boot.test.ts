/* eslint-disable @typescript-eslint/no-unused-vars -- some handlers are there for their parameters */
import { expect, test } from '@jest/globals';
import { Body, Controller, Injectable, Patch, Post, Scope, UseInterceptors } from '@nestjs/common';
import { APP_INTERCEPTOR } from '@nestjs/core';
import { OmitType, PartialType, PickType } from '@nestjs/swagger';
import { Test } from '@nestjs/testing';
import { Type } from 'class-transformer';
import { ValidateNested } from 'class-validator';
import request from 'supertest';
import { KeepIds, SnowflakeId, SnowflakeInterceptor, StampIds } from '../../../lib/index.js';
import { SnowflakeService } from '../../../lib/index.js';
import { compile } from '../../support/boot.js';
import { FRESH, Item, Order, SENT, STAMPED } from '../../support/dtos.js';
import { echo } from '../../support/echo.js';
import { serve, strictPipe } from '../../support/http.js';

const GLOBAL = [{ provide: APP_INTERCEPTOR, useClass: SnowflakeInterceptor }];
const intercept = () => UseInterceptors(SnowflakeInterceptor);

class OrderUpdate extends PartialType(Order) {}

test('an ordinary HTTP app needs no change under a global interceptor', async () => {
  @Controller('orders')
  class Orders {
    @Post()
    create(@Body() order: Order) {
      return order;
    }

    @Patch()
    update(@Body() update: OrderUpdate) {
      return update;
    }

    @Post('note')
    note(@Body('text') text: string) {
      return text;
    }
  }
  @Controller('webhooks')
  class Webhooks {
    @Post()
    receive(@Body() body: object) {
      return body;
    }
  }
  const { http } = await serve([Orders, Webhooks], { providers: GLOBAL, pipes: [strictPipe()] });
  expect((await http.post('/orders').send(SENT)).body).toEqual(STAMPED);
  await http.patch('/orders').send({ id: '7', note: 'm' }).expect(200, { note: 'm' });
  await http.post('/webhooks').send(SENT).expect(201, SENT);
});

class Untyped {
  @SnowflakeId() id!: string;
  @ValidateNested({ each: true }) items!: Item[];
}
class Picked extends PickType(Order, ['id']) {}
class OnlyItems extends OmitType(Order, ['id']) {}

@Controller()
class Unclear {
  @Post('a') fine(@Body() _order: Order) {}
  @Post('b') search(@Body() _filter: OrderUpdate) {}
  @Post('c') picked(@Body() _picked: Picked) {}
  @Post('d') onlyItems(@Body() _items: OnlyItems) {}
  @Post('e') list(@Body() _items: Item[]) {}
  @Patch('f') partial(@Body() _order: Partial<Order>) {}
  @Post('g') untyped(@Body() _order: Untyped) {}
}

@Injectable({ scope: Scope.REQUEST })
class Scoped extends SnowflakeInterceptor {}

test.each([
  ['APP_INTERCEPTOR', { providers: GLOBAL }],
  ['a request-scoped subclass', { providers: [{ provide: APP_INTERCEPTOR, useClass: Scoped }] }],
  [
    'useGlobalInterceptors',
    { prepare: (app) => app.useGlobalInterceptors(new SnowflakeInterceptor()) },
  ],
])('under %s, one error lists each unclear handler with its fix', async (_, setup) => {
  const error = await serve(Unclear, setup).catch((thrown) => thrown);
  expect(error.code).toBe('INVALID_OPTION');
  expect(error.message.split('\n').slice(1)).toEqual(
    [
      /Unclear.search takes a mapped type.*@StampIds\(\{ request: false \}\)/,
      /Unclear.picked takes a mapped type/,
      /Unclear.onlyItems takes a mapped type/,
      /Unclear.list takes a payload whose class is unknown.*@StampIds\(\{ dto: ItemDto \}\)/,
      /Unclear.partial takes a payload whose class is unknown/,
      /Unclear.untyped takes Untyped.items.*@Type/,
    ].map((line) => expect.stringMatching(line)),
  );
});

test('with no interceptor, the same handlers boot', async () => {
  const { http } = await serve(Unclear);
  await http.post('/b').send({ note: 'n' }).expect(201);
});

test('what the boot cannot see fails at each call, with the same error', async () => {
  const hidden = new SnowflakeInterceptor();
  const errors = [];
  const filter = {
    catch: (error, host) => errors.push(error.message) && host.switchToHttp().getResponse().end(),
  };
  const prepare = (app) =>
    app
      .useGlobalFilters(filter)
      .useGlobalInterceptors({ intercept: hidden.intercept.bind(hidden) });
  const { http } = await serve(Unclear, { prepare });
  for (const path of ['/a', '/b', '/b']) await http.post(path).send({});
  expect(errors).toEqual(
    Array(2).fill(expect.stringMatching('Unclear.search takes a mapped type')),
  );
});

test('a POST with the interceptor on its own method may take a mapped type', async () => {
  const { http } = await serve(echo({ type: Picked, decorators: [Post(), intercept()] }));
  expect((await http.post('/').send({ id: '7' })).body).toEqual({ id: FRESH });
});

test('the class of a nested list is needed even where the DTO has no mark of its own', async () => {
  class Batch {
    @ValidateNested() items!: Item[];
  }
  class Free {
    @SnowflakeId() id!: string;
    @ValidateNested() @Type(() => Object) extra!: object;
  }
  const start = (type, decorator) => serve(echo({ type, decorators: [Post(), decorator] }));
  await expect(start(Batch, intercept())).rejects.toThrow(/Batch.items.*@Type/);
  await expect(start(Untyped, StampIds())).rejects.toThrow(/Untyped.items.*@Type/);
  await expect(start(Free, StampIds())).resolves.toBeDefined();
});

test.each([
  [() => StampIds({ dto: Item }), [{ id: FRESH }]],
  [() => StampIds({ dto: Item, request: false }), { statusCode: 400 }],
  [() => KeepIds({ dto: Item }), [{ id: '7' }]],
  [() => KeepIds(), [{ id: '7' }]],
])('each fix that the error names settles an array body: %#', async (fix, expected) => {
  const list = echo({ type: Array, decorators: [Post(), fix()] });
  const { http } = await serve(list, { providers: GLOBAL });
  expect((await http.post('/').send([{ id: '7' }])).body).toMatchObject(expected);
});

test("a controller's test can provide a fake in place of the module", async () => {
  const module = await compile({
    controllers: [echo({ type: Item, decorators: [Post(), StampIds()] })],
    providers: [{ provide: SnowflakeService, useValue: { nextId: () => '1' } }],
  });
  const app = await module.createNestApplication({ logger: false }).init();
  await request(app.getHttpServer()).post('/').send({}).expect(201, { id: '1' });
});

test('without the module, only a handler that makes IDs stops the boot', async () => {
  // These modules hold nothing open, and Nest 10 cannot close one that failed to start.
  const start = async (decorator) => {
    const controllers = [echo({ type: Item, decorators: [Post(), decorator] })];
    return (await Test.createTestingModule({ controllers }).compile()).init();
  };
  await expect(start(KeepIds())).resolves.toBeDefined();
  await expect(start(StampIds())).rejects.toThrow(/Item.id.*Import SnowflakeModule/);
});
