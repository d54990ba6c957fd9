import { once } from 'node:events';
import { describe, expect, test } from '@jest/globals';
import { UseInterceptors, UsePipes } from '@nestjs/common';
import { APP_FILTER, BaseExceptionFilter } from '@nestjs/core';
import { IoAdapter } from '@nestjs/platform-socket.io';
import { WsAdapter } from '@nestjs/platform-ws';
import { ConnectedSocket, MessageBody } from '@nestjs/websockets';
import { SubscribeMessage, WebSocketGateway } from '@nestjs/websockets';
import { map } from 'rxjs';
import { io } from 'socket.io-client';
import { WebSocket } from 'ws';
import { SnowflakeService } from '../../../../lib/index.js';
import { Order, SENT, STAMPED } from '../../../support/dtos.js';
import { echo } from '../../../support/echo.js';
import { strictPipe } from '../../../support/http.js';
import { describeTable } from '../../../support/stamping-table.js';
import { closedAfter, compile, UNAVAILABLE, WAYS, withBigInt } from './app.js';

/** Each gives a function that sends a message and resolves to the next one that comes back. */
const CLIENTS = {
  async 'socket.io'(url) {
    const socket = closedAfter(io(url, { transports: ['websocket'], forceNew: true }));
    return (event, data) =>
      new Promise((resolve) => {
        socket.onAny((event, data) => resolve({ event, data })).emit(event, data);
      });
  },

  async ws(url) {
    const socket = closedAfter(new WebSocket(url));
    await once(socket, 'open');
    return async (event, data) => {
      socket.send(JSON.stringify({ event, data }));
      return JSON.parse((await once(socket, 'message'))[0]);
    };
  },
};

describe.each([
  ['socket.io', IoAdapter],
  ['ws', WsAdapter],
])('over %s', (library, Adapter) => {
  async function start(...providers) {
    const { module, breakClock } = await compile({ providers });
    const app = closedAfter(module.createNestApplication({ logger: false }));
    await app.useWebSocketAdapter(new Adapter(app.getHttpServer())).listen(0, '127.0.0.1');
    return { send: await CLIENTS[library](await app.getUrl()), breakClock };
  }

  const catchAll = { provide: APP_FILTER, useClass: BaseExceptionFilter };
  const asEvent = {
    intercept: (_, next) => next.handle().pipe(map((data) => ({ event: 'done', data }))),
  };

  describeTable('a gateway', 'creation', async ({ onMethod, onClass }) => {
    const { send } = await start(
      echo({
        type: Order,
        parameter: MessageBody(),
        decorators: [SubscribeMessage('order'), ...onMethod],
        onClass: [WebSocketGateway(), UseInterceptors(asEvent), ...onClass],
      }),
    );
    return async (payload) => {
      const { event, data } = await send('order', payload);
      return event === 'done' ? data : data.statusCode;
    };
  });

  test.each([0, 1])('a plain nextId() reports a 503, with %i catch-all filters', async (count) => {
    @WebSocketGateway()
    class Plain {
      constructor(private readonly ids: SnowflakeService) {}

      @SubscribeMessage('next')
      next() {
        return { event: 'id', data: this.ids.nextId() };
      }
    }
    const { send, breakClock } = await start(Plain, ...Array(count).fill(catchAll));
    await send('next', {});
    breakClock();
    expect(await send('next', {})).toEqual({
      event: 'exception',
      data: { status: 'error', statusCode: 503, message: UNAVAILABLE },
    });
  });

  describe.each(WAYS)('%s', (_, Stamp) => {
    @WebSocketGateway()
    class Orders {
      @SubscribeMessage('create')
      @UsePipes(strictPipe())
      @Stamp()
      create(@ConnectedSocket() _socket, @MessageBody() order: Order) {
        return { event: 'created', data: withBigInt(order) };
      }

      @Stamp()
      @SubscribeMessage('undecorated')
      undecorated(socket: object, order: Order) {
        return { event: 'created', data: socket.send && order };
      }
    }

    test('stamps messages, sends bigints, and reports a 503', async () => {
      const { send, breakClock } = await start(Orders);
      for (const event of ['create', 'undecorated']) {
        expect(await send(event, SENT)).toEqual({ event: 'created', data: STAMPED });
      }
      breakClock();
      expect(await send('create', SENT)).toMatchObject({
        event: 'exception',
        data: { statusCode: 503, message: UNAVAILABLE },
      });
    });
  });
});
