import { describe, expect, test } from '@jest/globals';
import { ApolloDriver } from '@nestjs/apollo';
import { APP_INTERCEPTOR } from '@nestjs/core';
import { Args, ArgsType, Field, GraphQLModule, ID, InputType, Mutation } from '@nestjs/graphql';
import { ObjectType, PartialType, Query, Resolver } from '@nestjs/graphql';
import { Type } from 'class-transformer';
import { IsOptional, IsString, ValidateNested } from 'class-validator';
import request from 'supertest';
import { IsSnowflakeId, SnowflakeId, SnowflakeInterceptor } from '../../../../lib/index.js';
import { GraphQLSnowflakeId } from '../../../../lib/integrations/graphql.js';
import { FRESH, SENT, STAMPED } from '../../../support/dtos.js';
import { strictPipe } from '../../../support/http.js';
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
  @Field(() => GraphQLSnowflakeId, optional) @SnowflakeId() id!: string;
  @Field() @IsString() note!: string;
  @Field(() => [Item], optional) @IsOptional() @ValidateNested() @Type(() => Item) items?: Item[];
}

@InputType()
class OrderPatch extends PartialType(Order, InputType) {}

@InputType()
class OrderUpdate extends PartialType(Order, InputType) {
  @Field(() => GraphQLSnowflakeId) @IsSnowflakeId() id!: string;
}

@Resolver()
class Plain {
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
  patch(@Args('input') input: OrderPatch) {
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

test('a global interceptor gives no new ID to a query or an update', async () => {
  const { ask } = await start([{ provide: APP_INTERCEPTOR, useClass: SnowflakeInterceptor }]);
  const field = (name) => `${name}(input: { id: "7", note: "n" }) { id }`;
  expect(await ask(`{ ${field('search')} }`)).toEqual({ data: { search: { id: null } } });
  expect(await ask(`mutation { ${['place', 'patch', 'update'].map(field)} }`)).toEqual({
    data: { place: { id: FRESH }, patch: { id: null }, update: { id: '7' } },
  });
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
