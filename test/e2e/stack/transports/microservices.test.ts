import { fileURLToPath } from 'node:url';
import { afterAll, beforeAll, describe, expect, test } from '@jest/globals';
import { Body, Controller, Post } from '@nestjs/common';
import { APP_INTERCEPTOR } from '@nestjs/core';
import { ClientProxyFactory, Ctx, EventPattern, GrpcMethod } from '@nestjs/microservices';
import { MessagePattern, Payload, Transport } from '@nestjs/microservices';
import { PartialType } from '@nestjs/swagger';
import { firstValueFrom, from, ReplaySubject, take, toArray } from 'rxjs';
import request from 'supertest';
import { SnowflakeInterceptor, StampIds } from '../../../../lib/index.js';
import { FRESH, Item, Order, SENT, STAMPED } from '../../../support/dtos.js';
import { strictPipe } from '../../../support/http.js';
import { describeWith } from '../../../support/installed.js';
import { freePort, startRedis } from '../../../support/servers.js';
import { closedAfter, compile, UNAVAILABLE, WAYS, withBigInt } from './app.js';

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

function messagesAndEvents(transport) {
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
    const options = {
      url: `${host}:${await freePort()}`,
      package: 'shop',
      protoPath: fileURLToPath(new URL('orders.proto', import.meta.url)),
      loader: { longs: String, defaults: true },
      channelOptions: { 'grpc.enable_http_proxy': 0 },
    };
    const pipes = count ? [strictPipe()] : [];
    const transport = { transport: Transport.GRPC, options };
    const { client, breakClock } = await start(Orders, transport, { pipes });
    const create = () => firstValueFrom(client.getService('Orders').create(SENT));
    expect(await create()).toEqual(STAMPED);
    breakClock();
    await expect(create()).rejects.toMatchObject({ code: 14, details: UNAVAILABLE });
  });
});

describe('beside a global interceptor', () => {
  const providers = [{ provide: APP_INTERCEPTOR, useClass: SnowflakeInterceptor }];
  class OrderUpdate extends PartialType(Order) {}

  @Controller()
  class Orders {
    @Post()
    post(@Body() order: Order) {
      return order;
    }

    @MessagePattern('bare')
    bare(@Payload() order: Order) {
      return order;
    }

    @MessagePattern('update')
    update(@Payload() update: OrderUpdate) {
      return update;
    }

    @MessagePattern('parts')
    parts(@Payload('gift') gift: Item, @Payload() order: Order) {
      return { order, gift };
    }

    @MessagePattern('bulk')
    @StampIds({ dto: Order })
    bulk(@Payload('orders') orders: Order[]) {
      return orders.map(withBigInt);
    }
  }

  test("a message is stamped, and a PartialType only loses the client's IDs", async () => {
    const { ask } = await start(Orders, await tcp(), { providers });
    expect(await ask('bare', SENT)).toEqual(STAMPED);
    expect(await ask('update', SENT)).toEqual({ note: 'n', items: [{ sku: 'a' }, { sku: 'b' }] });
  });

  test('a handler can take the payload and a part of it', async () => {
    const { ask } = await start(Orders, await tcp(), { providers });
    const { order, gift } = await ask('parts', { ...SENT, gift: { id: '9' } });
    expect([order, gift]).toEqual([{ ...STAMPED, gift }, { id: FRESH }]);
  });

  test.each([
    [false, SENT],
    [true, STAMPED],
  ])('a hybrid app with inheritAppConfig %s runs @StampIds()', async (inheritAppConfig, bare) => {
    const { module } = await compile({ controllers: [Orders], providers });
    const app = closedAfter(module.createNestApplication({ logger: false }));
    const transport = await tcp();
    app.connectMicroservice(transport, { inheritAppConfig });
    await app.startAllMicroservices();
    await app.listen(0, host);
    const client = closedAfter(ClientProxyFactory.create(transport));
    expect(await all(client.send('bulk', { orders: [SENT, SENT] }))).toEqual([[STAMPED, STAMPED]]);
    expect(await all(client.send('bare', SENT))).toEqual([bare]);
    const http = request(await app.getUrl());
    expect((await http.post('/').send(SENT)).body).toEqual(STAMPED);
  });
});
