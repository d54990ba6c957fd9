import { describe, expect, test } from '@jest/globals';
import { Body, Controller, Post, Req, UseInterceptors } from '@nestjs/common';
import { retry } from 'rxjs';
import { SnowflakeInterceptor, StampIds } from '../../../lib/index.js';
import { FRESH, Order, SENT, STAMPED } from '../../support/dtos.js';
import { serve, strictPipe } from '../../support/http.js';

const onItems = (change) => ({ transform: (order) => ({ ...order, items: change(order.items) }) });
const reverse = onItems((items) => items.toReversed());
const upperCase = onItems((items) => items.map((it) => ({ ...it, sku: it.sku.toUpperCase() })));

/** The items that the handler got, and those in `req.body`. */
async function send(items, pipes) {
  @Controller()
  class Orders {
    @Post()
    @StampIds()
    create(@Body() order: Order, @Req() { body }) {
      expect(body.id).toBe(order.id);
      return { got: order.items, logged: body.items };
    }
  }
  const { http } = await serve(Orders, { pipes });
  return (await http.post('/').send({ note: 'n', items }).expect(201)).body;
}

describe('req.body never has the ID of another item', () => {
  const [a, b, c] = ['a', 'b', 'c'].map((sku, line) => ({ sku, line }));
  const lenient = () => strictPipe({ forbidNonWhitelisted: false });

  test.each([
    ['a pipe reorders a list', [reverse]],
    ['a pipe reorders it in place', [{ transform: (order) => order.items.reverse() && order }]],
    ['a pipe reorders instances', [lenient(), reverse]],
    ['a pipe reorders it and changes a field', [upperCase, reverse]],
  ])('when %s', async (_, pipes) => {
    const { got, logged } = await send([a, b, c], pipes);
    const pairs = (items) => items.map(({ id, sku }) => [sku.toLowerCase(), id]).sort();
    expect(pairs(logged)).toEqual(pairs(got));
    expect(new Set(got.map(({ id }) => id)).size).toBe(3);
  });

  test('when a pipe drops one item and repeats another', async () => {
    const { got, logged } = await send([a, b], [onItems(([, last]) => [{ ...last }, { ...last }])]);
    expect(logged).toEqual([a, { ...b, id: got[0].id }]);
    expect(got[1].id).not.toBe(got[0].id);
  });

  test('when equal items change places', async () => {
    const { got, logged } = await send([a, a, b], [reverse]);
    expect(logged.toReversed()).toEqual(got);
    expect(new Set(got.map(({ id }) => id)).size).toBe(3);
  });

  test('when nothing is left to tell the items apart', async () => {
    const items = [{ sku: 'a' }, { sku: 'b' }];
    const hash = onItems((all) => all.map(({ sku }) => ({ sku: `#${sku}` })));
    const { got, logged } = await send(items, [hash, reverse]);
    expect([got, logged]).toMatchObject([[{ id: FRESH }, { id: FRESH }], items]);
    expect(logged).toEqual(items);
  });
});

const again = { intercept: (_, next) => next.handle().pipe(retry(1)) };

test.each([
  ['inside', [SnowflakeInterceptor, again], []],
  ['outside', [again, SnowflakeInterceptor], []],
  ['inside, under a ValidationPipe,', [SnowflakeInterceptor, again], [strictPipe()]],
])(
  'an interceptor %s that retries the handler gets the same IDs',
  async (_, interceptors, pipes) => {
    const tries = [];
    @Controller()
    class Orders {
      @Post()
      @UseInterceptors(...interceptors)
      create(@Body() order: Order) {
        if (tries.push(structuredClone(order)) === 1) throw new Error('The connection was lost.');
      }
    }
    const { http } = await serve(Orders, { pipes });
    await http.post('/').send(SENT).expect(201);
    expect(tries[0]).toEqual(STAMPED);
    expect(tries[1]).toEqual(tries[0]);
  },
);

test('the interceptor never changes the ID of a row that a pipe has loaded', async () => {
  const stored = Object.assign(new Order(), { id: '7' });
  @Controller()
  class Refunds {
    @Post()
    @UseInterceptors(SnowflakeInterceptor)
    create(@Body('orderId', { transform: () => stored }) order: Order) {
      return order;
    }
  }
  const { http } = await serve(Refunds);
  await http.post('/').send({ orderId: '7' }).expect(400);
  expect(stored.id).toBe('7');
});
