/* eslint-disable @typescript-eslint/no-unused-vars -- some handlers are there for their parameters */
import { fileURLToPath } from 'node:url';
import { afterAll, beforeAll, describe, expect, test } from '@jest/globals';
import { Body, Controller, Post } from '@nestjs/common';
import { APP_INTERCEPTOR } from '@nestjs/core';
import { ClientProxyFactory, Ctx, EventPattern, GrpcMethod } from '@nestjs/microservices';
import { MessagePattern, Payload, Transport } from '@nestjs/microservices';
import { Test } from '@nestjs/testing';
import { firstValueFrom, from, merge, ReplaySubject, take, toArray } from 'rxjs';
import request from 'supertest';
import {
  KeepIds,
  SnowflakeInterceptor,
  SnowflakeService,
  StampIds,
} from '../../../../lib/index.js';
import { IsSnowflakeId, ParseSnowflakePipe } from '../../../../lib/index.js';
import { FRESH, Item, Order, SENT, STAMPED } from '../../../support/dtos.js';
import { echo } from '../../../support/echo.js';
import { strictPipe } from '../../../support/http.js';
import { describeWith } from '../../../support/installed.js';
import { freePort, startRedis } from '../../../support/servers.js';
import { describeTable } from '../../../support/stamping-table.js';
import { closedAfter, compile, UNAVAILABLE, warnings, WAYS, withBigInt } from './app.js';

const host = '127.0.0.1';
const tcp = async () => ({ transport: Transport.TCP, options: { host, port: await freePort() } });
const all = (replies) => firstValueFrom(replies.pipe(toArray()));

async function start(controller, transport, { providers, pipes = [] } = {}) {
  const { module, breakClock } = await compile({ controllers: [controller], providers });
  const app = closedAfter(module.createNestMicroservice({ ...transport, logger: false }));
  await app.useGlobalPipes(...pipes).listen();
  const client = closedAfter(ClientProxyFactory.create(transport));
  const ask = (pattern, data) => firstValueFrom(client.send(pattern, data));
  return { app, client, ask, breakClock };
}

const echoOf = (pattern, { onMethod, onClass = [] }) =>
  echo({
    type: Order,
    parameter: Payload(),
    decorators: [pattern, ...onMethod],
    onClass: [Controller(), ...onClass],
  });

function messagesAndEvents(transport) {
  describeTable('a message', 'message', async (binding) => {
    const { ask } = await start(echoOf(MessagePattern('order'), binding), await transport());
    return (payload) => ask('order', payload).catch(({ statusCode }) => statusCode);
  });

  describeTable('an event', 'event', async (binding) => {
    const controller = echoOf(EventPattern('order'), binding);
    const { client } = await start(controller, await transport());
    return async (payload) => {
      const outcome = firstValueFrom(merge(controller.calls, warnings));
      await all(client.emit('order', payload));
      // An event has no reply, so a refusal shows only in the log.
      return /^Echo.handle refused a message/.test(await outcome) ? 400 : outcome;
    };
  });

  describe.each(WAYS)('%s', (_, Stamp) => {
    @Controller()
    class Orders {
      events = new ReplaySubject();

      @MessagePattern('create')
      @Stamp()
      create(@Ctx() _context, @Payload() order: Order) {
        return withBigInt(order);
      }

      @Stamp()
      @MessagePattern('undecorated')
      undecorated(order: Order) {
        return from([order, ...order.items].map(withBigInt));
      }

      @EventPattern('placed')
      @Stamp()
      store(@Payload() order: Order) {
        this.events.next(order);
      }

      @EventPattern('placed')
      @Stamp()
      archive(@Payload() order: Order) {
        this.events.next(order);
      }
    }

    test.each([0, 1])('stamps messages and sends bigints, with %i pipes', async (count) => {
      const pipes = count ? [strictPipe()] : [];
      const { client, ask } = await start(Orders, await transport(), { pipes });
      expect(await ask('create', SENT)).toEqual(STAMPED);
      expect(await all(client.send('undecorated', SENT))).toEqual([STAMPED, ...STAMPED.items]);
    });

    test('gives each handler of one event its own IDs', async () => {
      const { app, client } = await start(Orders, await transport());
      await all(client.emit('placed', SENT));
      const orders = await all(app.get(Orders).events.pipe(take(2)));
      expect(orders).toEqual([STAMPED, STAMPED]);
      const ids = orders.flatMap((order) => [order, ...order.items]).map(({ id }) => id);
      expect(new Set(ids).size).toBe(6);
    });

    test('answers 503 while no ID can be issued', async () => {
      const { ask, breakClock } = await start(Orders, await transport());
      await ask('create', SENT);
      breakClock();
      const error = { statusCode: 503, message: UNAVAILABLE };
      await expect(ask('create', SENT)).rejects.toMatchObject(error);
    });
  });
}

describe('over TCP', () => messagesAndEvents(tcp));

describeWith('redis-server')('over Redis', () => {
  let redis;
  beforeAll(async () => void (redis = await startRedis()));
  afterAll(() => redis.stop());
  messagesAndEvents(() => ({ transport: Transport.REDIS, options: { host, port: redis.port } }));
});

const grpc = async (loader) => ({
  transport: Transport.GRPC,
  options: {
    url: `${host}:${await freePort()}`,
    package: 'shop',
    protoPath: fileURLToPath(new URL('orders.proto', import.meta.url)),
    loader,
    channelOptions: { 'grpc.enable_http_proxy': 0 },
  },
});

// With `defaults`, an ID that was left out arrives as an empty string.
describeTable('gRPC', 'message', async (binding) => {
  const controller = echoOf(GrpcMethod('Notes', 'Create'), binding);
  const { client } = await start(controller, await grpc({ defaults: true }));
  let got;
  controller.calls.subscribe((order) => (got = order));
  return (payload) =>
    firstValueFrom(client.getService('Notes').create(payload)).then(
      () => got,
      ({ code }) => (code === 3 ? 400 : code),
    );
});

test('over gRPC, an int64 that was left out is empty, and not the ID 0', async () => {
  const controller = echoOf(GrpcMethod('Orders', 'Create'), {
    onMethod: [StampIds({ keep: true })],
  });
  const { client } = await start(controller, await grpc({ longs: String, defaults: true }));
  expect(await firstValueFrom(client.getService('Orders').create(SENT))).toEqual({
    ...SENT,
    items: [SENT.items[0], STAMPED.items[1]],
  });
});

describe.each(WAYS)('over gRPC, %s', (_, Stamp) => {
  @Controller()
  class Orders {
    @GrpcMethod('Orders', 'Create')
    @Stamp()
    create(order: Order) {
      return withBigInt(order);
    }
  }

  test.each([0, 1])('fills int64 fields or is UNAVAILABLE, with %i pipes', async (count) => {
    const pipes = count ? [strictPipe()] : [];
    const transport = await grpc({ longs: String, defaults: true });
    const { client, breakClock } = await start(Orders, transport, { pipes });
    const create = () => firstValueFrom(client.getService('Orders').create(SENT));
    expect(await create()).toEqual(STAMPED);
    breakClock();
    await expect(create()).rejects.toMatchObject({ code: 14, details: UNAVAILABLE });
  });
});

const GLOBAL = [{ provide: APP_INTERCEPTOR, useClass: SnowflakeInterceptor }];

test('a global interceptor stops the boot of a service and of a consumer', async () => {
  @Controller()
  class Orders {
    @MessagePattern('create') create(@Payload() _order: Order) {}
    @EventPattern('placed') ship(_order: Order) {}
    @MessagePattern('ping') ping() {}
  }
  await expect(start(Orders, await tcp(), { providers: GLOBAL })).rejects.toThrow(
    /:\n- Orders.create takes a message.*\n- Orders.ship takes a message.*$/,
  );
});

test('a handler can take the payload and a part of it', async () => {
  @Controller()
  class Orders {
    @MessagePattern('parts')
    @StampIds()
    parts(@Payload('gift') gift: Item, @Payload() order: Order) {
      return { id: order.id, gift };
    }
  }
  const { ask } = await start(Orders, await tcp());
  expect(await ask('parts', { ...SENT, gift: { id: '9' } })).toEqual({
    id: FRESH,
    gift: { id: FRESH },
  });
});

test('messages that overlap in the pipes each keep their own IDs', async () => {
  const waiting = [];
  const hold = (value) =>
    new Promise((resolve) => {
      if (waiting.push(() => resolve(value)) === 3) waiting.reverse().map((go) => go());
    });
  const controller = echoOf(MessagePattern('order'), { onMethod: [StampIds({ keep: true })] });
  const { ask } = await start(controller, await tcp(), {
    pipes: [{ transform: hold }, strictPipe()],
  });
  const replies = await Promise.all(
    ['7', undefined, '8'].map((id) => ask('order', { id, note: 'n' })),
  );
  expect(replies.map(({ id }) => id)).toEqual(['7', FRESH, '8']);
});

test('an ID that a pipe refuses is a 400 too, and is logged', async () => {
  class Reference {
    @IsSnowflakeId() id!: string;
  }
  @Controller()
  class Orders {
    @MessagePattern('find') find(@Payload('id', ParseSnowflakePipe) _id: string) {}
    @EventPattern('paid') paid(@Payload() _order: Reference) {}
  }
  const { ask, client } = await start(Orders, await tcp(), { pipes: [strictPipe()] });
  await expect(ask('find', { id: 'x' })).rejects.toMatchObject({ statusCode: 400 });
  const warning = firstValueFrom(warnings);
  client.emit('paid', { id: 2 ** 60 });
  expect(await warning).toMatch(/refused a message.*already been rounded/);
});

describe('a consumer without the module', () => {
  async function emitTo(controller) {
    const module = await Test.createTestingModule({ controllers: [controller] }).compile();
    const transport = await tcp();
    const app = closedAfter(module.createNestMicroservice({ ...transport, logger: false }));
    await app.useGlobalPipes(strictPipe()).listen();
    const outcome = firstValueFrom(merge(controller.calls, warnings));
    await all(closedAfter(ClientProxyFactory.create(transport)).emit('placed', SENT));
    return outcome;
  }

  test('gets the IDs under @KeepIds()', async () => {
    expect(await emitTo(echoOf(EventPattern('placed'), { onMethod: [KeepIds()] }))).toEqual(SENT);
  });

  test('is told in the log why its ValidationPipe dropped an event', async () => {
    const outcome = await emitTo(echoOf(EventPattern('placed'), { onMethod: [] }));
    expect(outcome).toMatch(/Refused a value for Order.id.*@KeepIds\(\)/);
  });
});

test.each([false, true])('a hybrid app with inheritAppConfig %s', async (inheritAppConfig) => {
  @Controller()
  class Orders {
    constructor(private readonly ids: SnowflakeService) {}

    @Post()
    post(@Body() order: Order) {
      return order;
    }

    @MessagePattern('bulk')
    @StampIds({ dto: Order })
    bulk(@Payload('orders') orders: Order[]) {
      return orders.map(withBigInt);
    }

    @MessagePattern('next')
    next() {
      return this.ids.nextId();
    }
  }
  const { module, breakClock } = await compile({ controllers: [Orders], providers: GLOBAL });
  const app = closedAfter(module.createNestApplication({ logger: false }));
  const transport = await tcp();
  app.connectMicroservice(transport, { inheritAppConfig });
  await app.startAllMicroservices();
  await app.listen(0, host);
  const client = closedAfter(ClientProxyFactory.create(transport));
  expect(await all(client.send('bulk', { orders: [SENT, SENT] }))).toEqual([[STAMPED, STAMPED]]);
  expect(
    (
      await request(await app.getUrl())
        .post('/')
        .send(SENT)
    ).body,
  ).toEqual(STAMPED);

  breakClock();
  const errorOf = (pattern) =>
    all(client.send(pattern, { orders: [SENT] })).catch((error) => error);
  expect(await errorOf('next')).toMatchObject({ statusCode: 503, message: UNAVAILABLE });
  expect(await errorOf('next')).toEqual(await errorOf('bulk'));
});
