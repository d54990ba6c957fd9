import { rejects, strictEqual } from 'node:assert';
import { once } from 'node:events';
import { type AddressInfo, createServer } from 'node:net';
import { Controller, type INestApplication, Inject } from '@nestjs/common';
import { ClientProxyFactory, EventPattern, MessagePattern } from '@nestjs/microservices';
import { Payload, Transport } from '@nestjs/microservices';
import { WsAdapter } from '@nestjs/platform-ws';
import { MessageBody, SubscribeMessage, WebSocketGateway } from '@nestjs/websockets';
import { getSnowflakeToken, SnowflakeId, SnowflakeModule, StampIds } from 'nestjs-snowflake-id';
import { firstValueFrom, Subject } from 'rxjs';
import { WebSocket } from 'ws';
import type { Feature } from '../feature.js';

let isClockBroken = false;
const clock = () => (isClockBroken ? NaN : Date.now());

class NoteDto {
  @SnowflakeId({ generator: 'notes' }) id!: string;
}

const exceptions = new Subject<{ statusCode: number }>();
const events = new Subject<NoteDto>();

class UsesIds {
  @Inject(getSnowflakeToken('notes')) protected readonly ids!: { nextId(): string };
}

@Controller()
class NotesController extends UsesIds {
  @MessagePattern('next')
  next() {
    return this.ids.nextId();
  }

  @MessagePattern('plain')
  plain(note: NoteDto) {
    return note;
  }

  @EventPattern('noted')
  noted(@Payload() note: NoteDto) {
    events.next(note);
  }

  @MessagePattern('note')
  @StampIds()
  create(@Payload() note: NoteDto) {
    return note;
  }
}

@WebSocketGateway()
class NotesGateway extends UsesIds {
  handleConnection(socket: WebSocket) {
    socket.on('exception', (error) => exceptions.next(error));
  }

  @SubscribeMessage('next')
  next() {
    return this.ids.nextId();
  }

  @SubscribeMessage('note')
  @StampIds()
  create(@MessageBody() note: NoteDto) {
    return note;
  }
}

function assertStamped(app: INestApplication, note: NoteDto) {
  strictEqual(app.get(getSnowflakeToken('notes')).parse(note.id).workerId, 5);
}

/** Older Nests take port 0 to mean 3000. */
async function freePort(): Promise<number> {
  const server = createServer().listen(0, '127.0.0.1');
  await once(server, 'listening');
  const { port } = server.address() as AddressInfo;
  await once(server.close(), 'close');
  return port;
}

async function checkMessages(app: INestApplication) {
  const options = { host: '127.0.0.1', port: await freePort() };
  await app.connectMicroservice({ transport: Transport.TCP, options }).listen();
  const client = ClientProxyFactory.create({ transport: Transport.TCP, options });
  const ask = (pattern: string) => firstValueFrom(client.send<NoteDto>(pattern, { id: '1' }));
  try {
    assertStamped(app, await ask('note'));
    await rejects(ask('plain'), { statusCode: 400 });
    client.emit('noted', { id: '1' });
    strictEqual((await firstValueFrom(events)).id, '1');
    isClockBroken = true;
    await rejects(ask('note'), { statusCode: 503 });
    await rejects(ask('next'), { statusCode: 503 });
  } finally {
    isClockBroken = false;
    await client.close();
  }
}

async function checkGateway(app: INestApplication) {
  const socket = new WebSocket((await app.getUrl()).replace('http', 'ws'));
  await once(socket, 'open');
  socket.send(JSON.stringify({ event: 'note', data: { id: '1' } }));
  const [reply] = await once(socket, 'message');
  assertStamped(app, JSON.parse(reply));

  // Older Nests send an exception by calling `emit` on the server's socket, and not over the wire.
  socket.once('message', (text) => exceptions.next(JSON.parse(String(text)).data));
  isClockBroken = true;
  socket.send(JSON.stringify({ event: 'next' }));
  const error = await firstValueFrom(exceptions).finally(() => (isClockBroken = false));
  socket.terminate();
  strictEqual(error.statusCode, 503);
}

export const feature: Feature = {
  module: {
    imports: [SnowflakeModule.forRoot({ name: 'notes', layout: 'discord', workerId: 5, clock })],
    controllers: [NotesController],
    providers: [NotesGateway],
  },
  setUp: (app) => app.useWebSocketAdapter(new WsAdapter(app)),
  async check(app) {
    await checkGateway(app);
    await checkMessages(app);
  },
};
