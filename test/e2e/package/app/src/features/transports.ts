import { rejects, strictEqual } from 'node:assert';
import { once } from 'node:events';
import { type AddressInfo, createServer } from 'node:net';
import { Controller, type INestApplication } from '@nestjs/common';
import { ClientProxyFactory, MessagePattern, Payload, Transport } from '@nestjs/microservices';
import { WsAdapter } from '@nestjs/platform-ws';
import { MessageBody, SubscribeMessage, WebSocketGateway } from '@nestjs/websockets';
import { getSnowflakeToken, SnowflakeId, SnowflakeModule, StampIds } from 'nestjs-snowflake-id';
import { firstValueFrom } from 'rxjs';
import { WebSocket } from 'ws';
import type { Feature } from '../feature.js';

let isClockBroken = false;
const clock = () => (isClockBroken ? NaN : Date.now());

class NoteDto {
  @SnowflakeId({ generator: 'notes' }) id!: string;
}

@Controller()
class NotesController {
  @MessagePattern('note')
  @StampIds()
  create(@Payload() note: NoteDto) {
    return note;
  }
}

@WebSocketGateway()
class NotesGateway {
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
  const ask = () => firstValueFrom(client.send<NoteDto>('note', { id: '1' }));
  try {
    assertStamped(app, await ask());
    isClockBroken = true;
    await rejects(ask, { statusCode: 503 });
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
  socket.terminate();
  assertStamped(app, JSON.parse(reply));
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
