/* eslint-disable @typescript-eslint/no-unused-vars -- some handlers are there for their parameters */
import { AsyncLocalStorage } from 'node:async_hooks';
import { expect, jest, test } from '@jest/globals';
import { Body, Controller, createParamDecorator, Get, ParseArrayPipe } from '@nestjs/common';
import { Patch, Post, Query, UseInterceptors } from '@nestjs/common';
import { Expose, Type } from 'class-transformer';
import { tap } from 'rxjs';
import { KeepIds, SnowflakeId, SnowflakeInterceptor, StampIds } from '../../../lib/index.js';
import { FRESH, Item, Order, SENT, STAMPED } from '../../support/dtos.js';
import { echo } from '../../support/echo.js';
import { serve, strictPipe } from '../../support/http.js';

const ID = '1785223470585921538';
const keep = () => StampIds({ keep: true });
const start = (type, decorator, setup?) =>
  serve(echo({ type, decorators: [Post(), decorator] }), setup);

test.each([KeepIds, keep])(
  'a rounded ID is refused, with implicit conversion too: %#',
  async (Keep) => {
    const implicit = strictPipe({ transformOptions: { enableImplicitConversion: true } });
    for (const pipes of [[], [implicit]]) {
      const { http } = await start(Order, Keep(), { pipes });
      const post = (id) =>
        http.post('/').type('json').send(`{"note":"n","items":[{"id":${id},"sku":"a"}]}`);
      expect((await post(ID).expect(400)).text).toMatch(
        /items.0.id must be .*already been rounded/,
      );
      for (const id of ['"x"', '-1', '["1"]', '{}', '"9223372036854775808"'])
        await post(id).expect(400);
      expect((await post(42)).body.items[0].id).toBe('42');
    }
  },
);

test('a kept ID gets the type of its field, and its twin and alias agree with it', async () => {
  class Tweet {
    @Expose({ name: 'tweet_id' }) @SnowflakeId({ twin: 'id_str' }) id!: bigint;
  }
  const controller = echo({ type: Tweet, decorators: [Post(), KeepIds()] });
  const got = [];
  controller.calls.subscribe(({ id, id_str }) => got.push([id, id_str]));
  for (const pipes of [[], [strictPipe()]]) {
    const { http } = await serve(controller, { pipes });
    for (const sent of [{ tweet_id: ID }, { id_str: ID }])
      await http.post('/').send(sent).expect(201);
    await http.post('/').send({ tweet_id: ID, id_str: '7' }).expect(400);
  }
  expect(got).toEqual(Array(4).fill([BigInt(ID), ID]));
});

test('an ID that a pipe drops or rounds is an error, and never a new ID', async () => {
  const strip = { transform: ({ note }) => ({ note }) };
  const { http, ids } = await start(Order, keep(), { pipes: [strip] });
  await http.post('/').send(SENT).expect(500);
  expect(ids.status().issued).toBe(0);
  expect((await http.post('/').send({ note: 'n' })).body).toEqual({ id: FRESH, note: 'n' });

  class Converted {
    @SnowflakeId() @Type(() => Number) id!: string;
  }
  const rounding = await start(Converted, keep(), { pipes: [strictPipe()] });
  await rounding.http.post('/').send({ id: ID }).expect(400);
});

test('an ID that was sent twice must survive the pipes twice', async () => {
  const strip = { transform: (order) => ({ ...order, items: [{ sku: 'a' }] }) };
  const { http, ids } = await start(Order, keep(), { pipes: [strip] });
  await http
    .post('/')
    .send({ id: ID, items: [{ id: ID, sku: 'a' }] })
    .expect(500);
  expect(ids.status().issued).toBe(0);
});

test('a kept ID passes a ValidationPipe after a pipe that copies', async () => {
  const pipes = [
    { transform: (value) => JSON.parse(JSON.stringify(value)) },
    strictPipe(),
    strictPipe(),
  ];
  await (await start(Order, KeepIds(), { pipes })).http.post('/').send(SENT).expect(201, SENT);
});

test('one PATCH of a list keeps every item, since a list has no top object', async () => {
  const decorators = [Patch(), StampIds({ dto: Item, keep: true })];
  const { http } = await serve(echo({ type: Array, decorators }));
  expect((await http.patch('/').send([{ id: '7' }, {}])).body).toEqual([
    { id: '7' },
    { id: FRESH },
  ]);
});

test('an ID that one call keeps is still refused in every other place', async () => {
  const Raw = createParamDecorator((_, context) => context.switchToHttp().getRequest().body);
  let release, entered;
  const isHeld = new Promise((resolve) => (entered = resolve));
  const hold = { transform: (value) => new Promise((go) => entered((release = () => go(value)))) };

  @Controller()
  class Places {
    @Post('kept') @KeepIds() kept(@Body(hold) _item: Item) {}
    @Get('query') query(@Query() _item: Item) {}
    @Post('custom') custom(@Raw() _item: Item) {}
    @Post('array') array(@Body(new ParseArrayPipe({ items: Item })) _items: Item[]) {}
  }
  const { http } = await serve(Places, { pipes: [strictPipe({ validateCustomDecorators: true })] });
  const item = { id: ID, sku: 'a' };
  const kept = http.post('/kept').send(item).then();
  await isHeld;
  const others = await Promise.all([
    http.get('/query').query(item),
    http.post('/custom').send(item),
    http.post('/array').send([item]),
  ]).finally(() => release());
  expect(others.map(({ status }) => status)).toEqual([400, 400, 400]);
  expect((await kept).status).toBe(201);
});

test('the async context is used only for a kept ID, and only until the handler runs', async () => {
  const spies = ['run', 'disable'].map((name) => jest.spyOn(AsyncLocalStorage.prototype, name));
  const counts = [];
  const controller = echo({ type: Item, decorators: [Post(), keep()] });
  controller.calls.subscribe(() => counts.push(spies.map(({ mock }) => mock.calls.length)));
  const { http } = await serve(controller, { pipes: [strictPipe()] });
  for (const id of [undefined, '7']) await http.post('/').send({ id, sku: 'a' }).expect(201);
  await http.post('/').send({ id: '7' }).expect(400);
  counts.push(spies.map(({ mock }) => mock.calls.length));
  jest.restoreAllMocks();
  expect(counts).toEqual([
    [0, 0],
    [1, 1],
    [2, 2],
  ]);
});

test.each([KeepIds, keep])('an ID in JSON text is not taken for a default: %#', async (Keep) => {
  class Defaulted {
    @SnowflakeId() id: string = '';
  }
  const parameter = Body('order', { transform: (text) => JSON.parse(text) });
  const { http } = await serve(echo({ type: Defaulted, parameter, decorators: [Post(), Keep()] }));
  await http
    .post('/')
    .send({ order: `{"id":"${ID}"}` })
    .expect(201, { id: ID });
});

test("a subclass with the interceptor does not inherit its parent's @KeepIds()", async () => {
  const Parent = echo({ type: Order, decorators: [Post()], onClass: [Controller(), KeepIds()] });
  @Controller('public')
  @UseInterceptors(SnowflakeInterceptor)
  class Public extends Parent {}
  @Controller('internal')
  @UseInterceptors({ intercept: (_, next) => next.handle() })
  class Internal extends Parent {}
  const { http } = await serve([Parent, Public, Internal]);
  expect((await http.post('/public').send(SENT)).body).toEqual(STAMPED);
  for (const path of ['/', '/internal']) await http.post(path).send(SENT).expect(201, SENT);
});

test('the error for a dropped ID names its path and the fix', async () => {
  class Update {
    @Type(() => Item) items!: Item[];
  }
  let caught;
  const note = {
    intercept: (_, next) => next.handle().pipe(tap({ error: (it) => (caught = it) })),
  };
  const pipes = [strictPipe({ forbidNonWhitelisted: false })];
  const prepare = (app) => app.useGlobalInterceptors(note);
  const { http } = await start(Update, keep(), { pipes, prepare });
  await http.post('/').send(SENT).expect(500);
  expect(caught.message).toMatch(/items\.0\.id.*@ValidateNested\(\)/);
});
