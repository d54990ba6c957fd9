import { expect, test } from '@jest/globals';
import { Patch, Post, UseInterceptors } from '@nestjs/common';
import { Type } from 'class-transformer';
import { Allow, ValidateNested } from 'class-validator';
import { SnowflakeId, SnowflakeInterceptor, StampIds } from '../../../lib/index.js';
import { Item, Order } from '../../support/dtos.js';
import { echo } from '../../support/echo.js';
import { serve, strictPipe } from '../../support/http.js';

class Line {
  @SnowflakeId() id!: string;
  @ValidateNested() @Type(() => Item) parts?: Item[];
}

class Purchase {
  @SnowflakeId({ shardKey: 'customerId' }) id!: string;
  @Allow() customerId!: string;
  @ValidateNested() @Type(() => Line) lines!: Line[];
}

const options = { layout: 'sharded' };
const keep = () => StampIds({ keep: true });

async function start(type, decorators, setup = {}) {
  const { http, ids } = await serve(echo({ type, decorators }), { options, ...setup });
  return { http, ids, shardOf: ({ id }) => ids.parse(id).shard };
}

test.each([[[]], [[strictPipe()]]])(
  'an ID takes the shard of its key, and items follow',
  async (pipes) => {
    const { http, ids, shardOf } = await start(Purchase, [Post(), StampIds()], { pipes });
    for (const customerId of ['1785223470585921538', 77, 'f47ac10b-58cc-4372-a567-0e02b2c3d479']) {
      const lines = [{ parts: [{ sku: 'a' }] }, {}];
      const { body } = await http.post('/').send({ customerId, lines }).expect(201);
      const expected = shardOf({ id: ids.nextId({ shardKey: customerId }) });
      expect([body, ...body.lines, ...body.lines[0].parts].map(shardOf)).toEqual(
        Array(4).fill(expected),
      );
    }
  },
);

test('items follow a parent that has no key, and the rows of a list are spread', async () => {
  const { http, shardOf } = await start(Array, [Post(), StampIds({ dto: Order })]);
  const { body } = await http.post('/').send(Array(20).fill({ items: [{}, {}] }));
  expect(new Set(body.map(shardOf)).size).toBeGreaterThan(10);
  for (const order of body) expect(order.items.map(shardOf)).toEqual(Array(2).fill(shardOf(order)));
});

test.each([undefined, null, '', ' 7', -1, 2 ** 60, {}, true])(
  'the key %p is a 400',
  async (customerId) => {
    const { http } = await start(Purchase, [Post(), StampIds()]);
    const { body } = await http.post('/').send({ customerId }).expect(400);
    expect(body.message[0]).toMatch(/^customerId (is required|must be)/);
  },
);

test('a new item follows a kept parent, whatever the key says', async () => {
  const { http, shardOf } = await start(Purchase, [Post(), keep()]);
  const { body } = await http.post('/').send({ id: '69', customerId: '9', lines: [{}] });
  expect(shardOf(body.lines[0])).toBe(5);
});

test('in a PATCH, a new item needs a parent with an ID, since the key may not be the stored one', async () => {
  const { http, shardOf } = await start(Purchase, [Patch(), keep()]);
  const patch = (body) => http.patch('/').send(body);
  await patch({ customerId: '9', lines: [{}] }).expect(400);
  expect(shardOf((await patch({ lines: [{ id: '3', parts: [{}] }] })).body.lines[0].parts[0])).toBe(
    3,
  );
  await patch({ lines: [{}] }).expect(400);

  const keyless = await start(Order, [Patch(), keep()]);
  const { body } = await keyless.http
    .patch('/')
    .send({ items: [{}] })
    .expect(400);
  expect(body.message[0]).toMatch(/^items.0.id .* parent has no ID/);
});

test('a key on a layout without the field stops the boot, or the call that finds it', async () => {
  const classic = { options: {} };
  const decorators = () => [Post(), UseInterceptors(SnowflakeInterceptor)];
  await expect(start(Purchase, decorators(), classic)).rejects.toThrow(
    /Purchase.id.*no shard field/,
  );

  class Chosen {
    @Type((options) => options && Purchase) value!: object;
  }
  const { http } = await start(Chosen, decorators(), classic);
  await http
    .post('/')
    .send({ value: { customerId: '9' } })
    .expect(500);
});

test('in a PATCH, a new item can have a key of its own', async () => {
  class Keyed {
    @SnowflakeId({ shardKey: 'orderId' }) id!: string;
  }
  class Update {
    @SnowflakeId() id!: string;
    @Type(() => Keyed) lines!: Keyed[];
  }
  const { http, shardOf } = await start(Update, [Patch(), keep()]);
  const { body } = await http.patch('/').send({ lines: [{ orderId: '69' }] });
  expect(shardOf(body.lines[0])).toBe(5);
});
