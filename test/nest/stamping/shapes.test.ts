import { describe, expect, test } from '@jest/globals';
import { Body, Controller, Post, UseInterceptors, ValidationPipe } from '@nestjs/common';
import { ApiProperty, IntersectionType, OmitType, PartialType, PickType } from '@nestjs/swagger';
import { Expose, Type } from 'class-transformer';
import { Allow, IsOptional, IsString, ValidateNested } from 'class-validator';
import {
  getSnowflakeToken,
  IsSnowflakeId,
  SnowflakeId,
  SnowflakeInterceptor,
} from '../../../lib/index.js';
import { SnowflakeModule, SnowflakeService, StampIds } from '../../../lib/index.js';
import { FRESH, Item, Order, SENT, STAMPED } from '../../support/dtos.js';
import { serve, strictPipe } from '../../support/http.js';

class Rush extends Order {
  @SnowflakeId() courierId!: string;
}
class Omitted extends OmitType(Order, ['note']) {}
class Picked extends PickType(Order, ['id']) {}
class WithoutId extends OmitType(Order, ['id', 'items']) {}
class Joined extends IntersectionType(Picked, Item) {}
class Update extends PartialType(Item) {
  @IsSnowflakeId() id!: string;
  @SnowflakeId() revisionId!: string;
}
class Reflected {
  @Allow() item!: Item;
}
class Decorated {
  @Type(() => String) @IsString() @SnowflakeId() id!: string;
}
class Renamed {
  @Expose({ name: 'order_id' }) @SnowflakeId() id!: string;
}
class Card {
  @Allow() kind!: string;
  @SnowflakeId() cardId!: string;
}
class Cash {
  @Allow() kind!: string;
}
const subTypes = [
  { name: 'card', value: Card },
  { name: 'cash', value: Cash },
];
class Payments {
  @ValidateNested()
  @Type(() => Cash, {
    discriminator: { property: 'kind', subTypes },
    keepDiscriminatorProperty: true,
  })
  all!: object[];
}
class Chosen {
  @Allow() kind!: string;
  @ValidateNested() @Type(({ object }) => (object.kind === 'card' ? Card : Cash)) payment!: object;
}
class Keyed {
  @ValidateNested() @Type(() => Item) items!: Map<string, Item>;
}
class Tree {
  @SnowflakeId() id!: string;
  @IsOptional() @ValidateNested() @Type(() => Tree) child?: Tree;
}
class Tweet {
  @SnowflakeId({ twin: 'id_str' }) id!: bigint;
  id_str!: string;
  @SnowflakeId({ generator: 'small', type: 'number' }) short!: number;
}

const item = { id: FRESH, sku: 'a' };
const sentItem = { id: '7', sku: 'a' };
const card = { kind: 'card', cardId: FRESH };
const sentCard = { kind: 'card', cardId: '7' };

describe.each([
  ['SnowflakeInterceptor', () => UseInterceptors(SnowflakeInterceptor)],
  ['@StampIds()', () => StampIds()],
])('%s', (_, Stamp) => {
  /** Posts a body and gives what the handler got. */
  async function received(dto, body, setup = {}) {
    let got;
    @Controller()
    class Echo {
      @Post()
      @Stamp()
      create(@Body() value) {
        got = value;
      }
    }
    Reflect.defineMetadata('design:paramtypes', [dto], Echo.prototype, 'create');
    const { http, app } = await serve(Echo, setup);
    await http.post('/').type('json').send(body).expect(201);
    return { got, app };
  }

  test.each([
    [Rush, { ...SENT, courierId: '9' }, { ...STAMPED, courierId: FRESH }],
    [Omitted, { id: '7', items: SENT.items }, { id: FRESH, items: STAMPED.items }],
    [Picked, { id: '7' }, { id: FRESH }],
    [Joined, { id: '7', sku: 'a' }, item],
    [Update, { id: '7', revisionId: '8' }, { id: '7', revisionId: FRESH }],
    [Reflected, { item: { id: '7', sku: 'a' } }, { item }],
    [Decorated, { id: '7' }, { id: FRESH }],
    [Payments, { all: [sentCard, { kind: 'cash' }] }, { all: [card, { kind: 'cash' }] }],
    [Chosen, { kind: 'card', payment: sentCard }, { kind: 'card', payment: card }],
    [
      Tree,
      { child: { id: '7', child: {} } },
      { id: FRESH, child: { id: FRESH, child: { id: FRESH } } },
    ],
  ])('stamps %p, with a pipe and without', async (dto, sent, expected) => {
    for (const pipes of [[], [strictPipe()]]) {
      expect((await received(dto, sent, { pipes })).got).toEqual(expected);
    }
  });

  test('stamps a field that is sent under another name, and the values of a Map', async () => {
    const setup = () => ({ pipes: [strictPipe()] });
    expect((await received(Renamed, { order_id: '7' }, setup())).got.id).toEqual(FRESH);
    const { got } = await received(Keyed, { items: { x: { id: '7', sku: 'a' } } }, setup());
    expect(got.items.get('x')).toEqual(item);
  });

  test('stamps a subtype whose discriminator a ValidationPipe removes', async () => {
    class Wallet {
      @Type(() => Cash, { discriminator: { property: 'kind', subTypes } }) all!: object[];
    }
    const { got } = await received(Wallet, { all: [sentCard] }, { pipes: [new ValidationPipe()] });
    expect(got.all).toEqual([{ cardId: FRESH }]);
  });

  test.each([Object, Item])('gives distinct IDs to each %p that a pipe reorders', async (type) => {
    const parse = (req, _, next) => {
      req.body.items = req.body.items.map((each) => Object.assign(new type(), each));
      next();
    };
    const { got } = await received(Order, SENT, {
      prepare: (app) => app.useBodyParser('json').use(parse),
      pipes: [{ transform: (order) => order.items.reverse() && order }],
    });
    expect([...new Set(got.items.map(({ id }) => id))]).toEqual([FRESH, FRESH]);
  });

  test('gives no ID to a field that was omitted', async () => {
    class Holder extends WithoutId {
      @SnowflakeId() other!: string;
    }
    expect((await received(Holder, { note: 'n' })).got).toEqual({ note: 'n', other: FRESH });
  });

  test('a list whose class only Swagger knows is stamped', async () => {
    class Documented {
      @ApiProperty({ type: [Item] }) items!: Item[];
      @ApiProperty({ type: () => [Item] }) lazy!: Item[];
    }
    const { got } = await received(Documented, { items: [sentItem], lazy: [sentItem] });
    expect(got).toEqual({ items: [item], lazy: [item] });
  });

  test('an object sent in place of a nested list keeps no ID of the client', async () => {
    const { got } = await received(Order, { items: { 0: sentItem, length: 1, id: '7' } });
    expect(got.items).toEqual({ 0: item, length: 1, id: FRESH });
  });

  test('objects sent in place of nested lists are each stamped once', async () => {
    class Folder {
      @SnowflakeId() id!: string;
      @Type(() => Folder) folders!: Folder[];
    }
    const body = '{"folders":'.repeat(20) + '{}' + '}'.repeat(20);
    const { app } = await received(Folder, body);
    expect(app.get(SnowflakeService).status().issued).toBe(21);
  });

  test('@Type(() => Number) does not round the ID', async () => {
    class Converted {
      @SnowflakeId() @Type(() => Number) id!: string;
    }
    expect((await received(Converted, {}, { pipes: [strictPipe()] })).got).toEqual({ id: FRESH });
  });

  test('takes a type, a twin and a named generator', async () => {
    const imports = [SnowflakeModule.forRoot({ name: 'small', layout: 'safe53', workerId: 3 })];
    const sent = { id: 7, id_str: '7', short: 7 };
    const { got, app } = await received(Tweet, sent, { imports, pipes: [strictPipe()] });
    expect(got).toEqual({ id: BigInt(got.id_str), id_str: FRESH, short: expect.any(Number) });
    expect(app.get(getSnowflakeToken('small')).parse(got.short).workerId).toBe(3);
  });

  test('stamps 500 levels, and refuses more, or a cycle', async () => {
    const nested = (depth) => '{"child":'.repeat(depth - 1) + '{"id":"7"}' + '}'.repeat(depth - 1);
    const ids = new Set();
    for (let node = (await received(Tree, nested(500))).got; node; node = node.child)
      ids.add(node.id);
    expect([...ids]).toEqual(Array(500).fill(FRESH));

    const loop = (req, _, next) => {
      req.body.child = req.body;
      next();
    };
    const prepare = (app) => app.useBodyParser('json').use(loop);
    for (const call of [
      [nested(501)],
      [nested(20_000), { platform: 'fastify' }],
      [{}, { prepare }],
    ]) {
      await expect(received(Tree, ...call)).rejects.toThrow(/got 400/);
    }
  });

  test('is not misled by __proto__ and constructor keys', async () => {
    const body =
      '{"__proto__":{"id":"7"},"constructor":{"id":"7"},"items":[{"__proto__":{"id":"8"}}]}';
    const { got } = await received(Order, body);
    expect([got.id, got.items[0].id]).toEqual([FRESH, FRESH]);
    expect({}.id).toBeUndefined();
  });
});

test.each([
  [{ type: 'text' }, /Use one of: string, bigint, number/],
  [{ twin: 'id' }, /another property/],
  [{ shardKey: 7 }, /another property/],
  [{ generater: 'x' }, /Unknown option/],
])('@SnowflakeId(%j) is refused', (options, message) => {
  expect(() => SnowflakeId(options)(class {}.prototype, 'id')).toThrow(message);
});
