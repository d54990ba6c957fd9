import { Readable } from 'node:stream';
import { describe, expect, test } from '@jest/globals';
import {
  ClassSerializerInterceptor,
  Controller,
  Get,
  StreamableFile,
  UseInterceptors,
} from '@nestjs/common';
import { Exclude, Expose } from 'class-transformer';
import { map, of } from 'rxjs';
import { SnowflakeId, SnowflakeInterceptor, StampIds } from '../../../lib/index.js';
import { FRESH, Item, Order } from '../../support/dtos.js';
import { PLATFORMS, serve } from '../../support/http.js';

const ID = '1785223470585921538';
const BIG = BigInt(ID);
const intercepted = () => UseInterceptors(SnowflakeInterceptor);

/** Serves one GET route that returns `reply`. */
async function replyOf(reply, decorators, setup = {}) {
  @Controller()
  class Replies {
    @Get()
    get() {
      return reply;
    }
  }
  const descriptor = Object.getOwnPropertyDescriptor(Replies.prototype, 'get');
  for (const decorate of decorators) decorate(Replies.prototype, 'get', descriptor);
  const served = await serve(Replies, setup);
  return { ...served, get: () => served.http.get('/').expect(200) };
}

/** What an outer interceptor is handed. */
async function passedOn(reply) {
  let seen;
  const spy = { intercept: (_, next) => next.handle().pipe(map((value) => void (seen = value))) };
  await (await replyOf(reply, [UseInterceptors(spy), intercepted()])).get();
  return seen;
}

describe.each(PLATFORMS)('on %s', (platform) => {
  test.each([
    ['the interceptor', intercepted],
    ['@StampIds()', () => StampIds({ response: true })],
  ])('bigints leave as strings under %s', async (_, Stamp) => {
    const reply = Object.freeze({ id: BIG, at: new Date(0), all: [{ id: BIG }, [BIG], null] });
    const { get } = await replyOf(reply, [Stamp()], { platform });
    const at = '1970-01-01T00:00:00.000Z';
    expect((await get()).body).toEqual({ id: ID, at, all: [{ id: ID }, [ID], null] });
    expect(reply.all).toEqual([{ id: BIG }, [BIG], null]);
    expect('toJSON' in BigInt.prototype).toBe(false);
  });

  test('a lone bigint, an observable and a file go out whole', async () => {
    const text = async (reply) =>
      (await (await replyOf(reply, [intercepted()], { platform })).get()).text;
    expect(await text(BIG)).toBe(ID);
    expect(await text(of([BIG]))).toBe(`["${ID}"]`);
    expect(await text(new StreamableFile(Readable.from(['a', 'b']), { type: 'text/plain' }))).toBe(
      'ab',
    );
  });
});

test('what holds no bigint is passed on as it is', async () => {
  const stream = Object.assign(Readable.from([]), { size: 1n });
  const kept = { date: new Date(), bytes: Buffer.from('a'), stream, plain: { a: [1] } };
  expect(await passedOn(kept)).toBe(kept);
  const seen = await passedOn({ ...kept, id: BIG });
  for (const key of Object.keys(kept)) expect(seen[key]).toBe(kept[key]);
});

test('cycles, depth and __proto__ keys do no harm', async () => {
  const parent = { id: BIG, children: [] };
  parent.children.push({ parent });
  const cyclic = await passedOn(parent);
  expect(cyclic.children[0].parent).toBe(cyclic);
  expect([cyclic.id, parent.id]).toEqual([ID, BIG]);

  let deep = { id: BIG };
  for (let depth = 0; depth < 20_000; depth++) deep = { deep };
  for (deep = await passedOn(deep); deep.deep;) deep = deep.deep;
  expect(deep.id).toBe(ID);

  const odd = JSON.parse('{"__proto__":{"a":1}}');
  Object.values(odd)[0].id = BIG;
  expect(JSON.stringify(await passedOn(odd))).toBe(`{"__proto__":{"a":1,"id":"${ID}"}}`);
});

test('toJSON still decides what is sent', async () => {
  class Model {
    #id = BIG;
    secret = 'x';
    toJSON() {
      return { id: this.#id };
    }
  }
  const { get } = await replyOf({ models: [new Model()] }, [intercepted()]);
  expect((await get()).body).toEqual({ models: [{ id: ID }] });
});

test('the machinery of a model is left alone, in a cyclic reply too', async () => {
  class Model {
    driver = { handle: { size: 1n } };
    toJSON() {
      return { id: BIG };
    }
  }
  const reply = { model: new Model() };
  expect((await passedOn(reply)).model.driver).toBe(reply.model.driver);
  const seen = await passedOn(Object.assign(reply, { self: reply }));
  expect([seen.self, seen.model.toJSON()]).toEqual([seen, { id: ID }]);
  expect(seen.model.driver).toBe(reply.model.driver);
});

test('a cyclic reply with no bigint is passed on as it is', async () => {
  const all = Array.from({ length: 50 }, () => ({}));
  for (const each of all) each.friends = all;
  expect(await passedOn(all)).toBe(all);
});

describe.each([
  ['outside', [ClassSerializerInterceptor, SnowflakeInterceptor]],
  ['inside', [SnowflakeInterceptor, ClassSerializerInterceptor]],
  ['between two', [SnowflakeInterceptor, ClassSerializerInterceptor, SnowflakeInterceptor]],
])('with ClassSerializerInterceptor %s', (_, interceptors) => {
  test('@Exclude() and @Expose() hold', async () => {
    class User {
      id = BIG;
      #name = 'Ada';
      @Exclude() password = 'secret';
      @Expose() get label() {
        return `${this.#name} ${this.id + 1n}`;
      }
    }
    const { get } = await replyOf({ users: [new User()] }, [UseInterceptors(...interceptors)]);
    expect((await get()).body).toEqual({ users: [{ id: ID, label: `Ada ${BIG + 1n}` }] });
  });
});

describe('filling', () => {
  test('gives empty fields new IDs at each call, and keeps those that are set', async () => {
    const shared = Object.assign(new Order(), { id: '7', items: [new Item(), { id: '' }] });
    const { get } = await replyOf({ data: shared }, [StampIds({ response: true })]);
    const [first, second] = [(await get()).body.data, (await get()).body.data];
    expect(first).toEqual({ id: '7', items: [{ id: FRESH }, { id: FRESH }] });
    expect(second.items[0].id).not.toBe(first.items[0].id);
    expect(shared.items).toEqual([{}, { id: '' }]);
  });

  test('takes the class of plain objects, and keeps a twin equal', async () => {
    class Tweet {
      @SnowflakeId({ twin: 'id_str' }) id!: bigint;
    }
    const { get } = await replyOf([{}, { id: BIG }], [StampIds({ response: Tweet })]);
    const { body } = await get();
    expect(body).toEqual([
      { id: FRESH, id_str: body[0].id },
      { id: ID, id_str: ID },
    ]);
  });

  test('happens only on request', async () => {
    expect((await (await replyOf(new Item(), [intercepted()])).get()).body).toEqual({});
  });
});
