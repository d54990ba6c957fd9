import { describe, expect, test } from '@jest/globals';
import { ApolloDriver } from '@nestjs/apollo';
import { APP_INTERCEPTOR } from '@nestjs/core';
import { Args, ArgsType, Field, GraphQLModule, ID, InputType, Mutation } from '@nestjs/graphql';
import { ObjectType, OmitType, PartialType, Query, ResolveField, Resolver } from '@nestjs/graphql';
import { Type } from 'class-transformer';
import { IsOptional, IsString, ValidateNested } from 'class-validator';
import request from 'supertest';
import { IsSnowflakeId, SnowflakeId, SnowflakeInterceptor } from '../../../../lib/index.js';
import { SnowflakeService, StampIds } from '../../../../lib/index.js';
import { GraphQLSnowflakeId } from '../../../../lib/integrations/graphql.js';
import { FRESH, SENT, STAMPED } from '../../../support/dtos.js';
import { echo } from '../../../support/echo.js';
import { strictPipe } from '../../../support/http.js';
import { describeTable } from '../../../support/stamping-table.js';
import { closedAfter, compile, UNAVAILABLE, WAYS, withBigInt } from './app.js';

const optional = { nullable: true };

@ArgsType()
@InputType('ItemInput')
@ObjectType()
class Item {
  @Field(() => ID, optional) @SnowflakeId() id!: string;
  @Field() @IsString() sku!: string;
}

@InputType('OrderInput')
@ObjectType()
class Order {
  @Field(() => ID, optional) @SnowflakeId() id!: string;
  @Field() @IsString() note!: string;
  @Field(() => [Item], optional) @IsOptional() @ValidateNested() @Type(() => Item) items?: Item[];
}

@InputType()
class Draft {
  @SnowflakeId() id!: string;
  @Field() note!: string;
}

@InputType()
class DraftPatch extends PartialType(Draft) {}

@InputType()
class OrderUpdate extends PartialType(OmitType(Order, ['items']), InputType) {
  @Field(() => GraphQLSnowflakeId) @IsSnowflakeId() id!: string;
}

@Resolver()
class Plain {
  constructor(private readonly ids: SnowflakeService) {}

  @Query(() => String)
  fresh() {
    return this.ids.nextId();
  }

  @Query(() => GraphQLSnowflakeId)
  next(@Args('id', { type: () => GraphQLSnowflakeId }) id: string) {
    return BigInt(id) + 1n;
  }

  @Query(() => GraphQLSnowflakeId)
  rounded() {
    return 2 ** 60;
  }

  @Query(() => Order)
  search(@Args('input') input: Order) {
    return input;
  }

  @Mutation(() => Order)
  place(@Args('input') input: Order) {
    return input;
  }

  @Mutation(() => Order)
  update(@Args('input') input: OrderUpdate) {
    return input;
  }
}

async function start(providers = [], pipes = []) {
  const { module, breakClock } = await compile({
    imports: [GraphQLModule.forRoot({ driver: ApolloDriver, autoSchemaFile: true })],
    providers: [Plain, ...providers],
  });
  const app = closedAfter(module.createNestApplication({ logger: false }));
  await app.useGlobalPipes(...pipes).listen(0, '127.0.0.1');
  const http = request(await app.getUrl());
  const ask = async (query, variables) =>
    (await http.post('/graphql').send({ query, variables })).body;
  return { app, ask, breakClock };
}

describe.each(WAYS)('%s', (_, Stamp) => {
  @Resolver()
  class Orders {
    stored = [];

    @Mutation(() => Order)
    @Stamp()
    create(@Args('input') input: Order) {
      this.stored.push(input);
      return withBigInt(input);
    }

    @Stamp()
    @Mutation(() => Item)
    add(@Args() item: Item) {
      return withBigInt(item);
    }
  }

  const CREATE = 'mutation ($o: OrderInput!) { create(input: $o) { id note items { id sku } } }';

  test.each([0, 1])('stamps a mutation or reports a 503, with %i pipes', async (count) => {
    const { ask, breakClock } = await start([Orders], count ? [strictPipe()] : []);
    expect(await ask(CREATE, { o: SENT })).toEqual({ data: { create: STAMPED } });
    expect(await ask('mutation { add(id: 7, sku: "a") { id } }')).toEqual({
      data: { add: { id: FRESH } },
    });
    breakClock();
    expect((await ask(CREATE, { o: SENT })).errors).toMatchObject([
      { message: UNAVAILABLE, extensions: { status: 503 } },
    ]);
  });

  test('gives each use of one variable its own IDs', async () => {
    const { app, ask } = await start([Orders]);
    await ask(
      `mutation ($o: OrderInput!, $i: ItemInput!) {
        a: create(input: $o) { id }
        b: create(input: $o) { id }
        c: create(input: { note: "n", items: [$i, $i] }) { id }
      }`,
      { o: SENT, i: { sku: 'a' } },
    );
    const rows = app.get(Orders).stored.flatMap((order) => [order, ...order.items]);
    expect([...new Set(rows.map(({ id }) => id))]).toEqual(Array(9).fill(FRESH));
  });
});

let resolvers = 0;

for (const [operation, Operation, kind] of [
  ['mutation', Mutation, 'creation'],
  ['query', Query, 'query'],
]) {
  describeTable(`a GraphQL ${operation}`, kind, async ({ onMethod, onClass }) => {
    // Nest keeps one list of resolvers for the process, so each needs a name of its own.
    const name = `echo${++resolvers}`;
    const resolver = echo({
      type: Order,
      parameter: Args('input'),
      decorators: [Operation(() => Order, { name }), ...onMethod],
      onClass: [Resolver(), ...onClass],
    });
    let got;
    resolver.calls.subscribe((order) => (got = order));
    const { ask } = await start([resolver]);
    return async (o) => {
      const { errors } = await ask(
        `${operation} ($o: OrderInput!) { ${name}(input: $o) { note } }`,
        { o },
      );
      return errors?.[0].extensions.originalError.statusCode ?? got;
    };
  });
}

const GLOBAL = { provide: APP_INTERCEPTOR, useClass: SnowflakeInterceptor };

test('a global interceptor gives no new ID to a query, or to a field that is declared again', async () => {
  const { ask } = await start([GLOBAL]);
  const field = (name) => `${name}(input: { id: "7", note: "n" }) { id }`;
  expect(await ask(`{ ${field('search')} }`)).toEqual({ data: { search: { id: null } } });
  expect(await ask(`mutation { ${['place', 'update'].map(field)} }`)).toEqual({
    data: { place: { id: FRESH }, update: { id: '7' } },
  });
});

test('an update with PartialType, and no @Field() on the ID, gains no ID', async () => {
  const patch = (name, ...decorators) =>
    echo({
      type: DraftPatch,
      parameter: Args('input'),
      decorators: [Mutation(() => Order, { name }), ...decorators],
      onClass: [Resolver()],
    });
  await expect(start([GLOBAL, patch('unclear')])).rejects.toThrow(/mapped type/);
  const { ask } = await start([GLOBAL, patch('patch', StampIds({ request: false }))]);
  expect(await ask('mutation { patch(input: { note: "n" }) { id } }')).toEqual({
    data: { patch: { id: null } },
  });
});

test('@StampIds() works in a field resolver, where Nest runs no interceptor', async () => {
  @Resolver(() => Order)
  class Nested {
    @ResolveField(() => Item)
    @StampIds()
    addItem(@Args('item') item: Item) {
      return item;
    }
  }
  const { ask } = await start([Nested]);
  const { data } = await ask(
    '{ search(input: { note: "n" }) { addItem(item: { id: 7, sku: "a" }) { id } } }',
  );
  expect(data.search.addItem).toEqual({ id: FRESH });
});

test('a plain nextId() reports a 503', async () => {
  const { ask, breakClock } = await start();
  await ask('{ fresh }');
  breakClock();
  expect((await ask('{ fresh }')).errors).toMatchObject([
    { message: UNAVAILABLE, extensions: { status: 503 } },
  ]);
});

test('the scalar keeps every digit, and refuses what is rounded or no ID', async () => {
  const { ask } = await start();
  const id = '1785223470585921538';
  const BY_VARIABLE = 'query ($id: SnowflakeId!) { next(id: $id) }';
  const next = { data: { next: '1785223470585921539' } };
  expect(await ask(BY_VARIABLE, { id })).toEqual(next);
  for (const literal of [id, `"${id}"`])
    expect(await ask(`{ next(id: ${literal}) }`)).toEqual(next);

  const messageOf = async (...call) => (await ask(...call)).errors[0].message;
  expect(await messageOf(BY_VARIABLE, { id: Number(id) })).toMatch('already been rounded');
  expect(await messageOf('{ rounded }')).toMatch('already been rounded');
  for (const literal of ['1.5', '-1', '"x"', 'true', '9223372036854775808']) {
    expect(await messageOf(`{ next(id: ${literal}) }`)).toMatch('must be a Snowflake ID');
  }
});
