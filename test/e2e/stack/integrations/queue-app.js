// A BullMQ worker whose job asks for IDs after SIGTERM. Its argument is the port of a Redis server.
import 'reflect-metadata';
import { once } from 'node:events';
import { setTimeout as sleep } from 'node:timers/promises';
import { BullModule, Processor, WorkerHost } from '@nestjs/bullmq';
import { Module } from '@nestjs/common';
import { NestFactory } from '@nestjs/core';
import { nextSnowflakeId, SnowflakeModule, SnowflakeService } from '../../../../dist/esm/index.js';

class Worker extends WorkerHost {
  async process() {
    const ids = app.get(SnowflakeService);
    const before = ids.nextId();
    const signal = once(process, 'SIGTERM');
    console.log('The job has started.');
    await signal;
    // Time for every shutdown hook that does not wait for this job.
    await sleep(500);
    return [before, ids.nextId(), await ids.nextIdAsync(), nextSnowflakeId()];
  }
}
Processor('orders')(Worker);

class OrdersModule {}
const imports = [BullModule.registerQueue({ name: 'orders' })];
Module({ imports, providers: [Worker] })(OrdersModule);

class AppModule {}
const connection = { host: '127.0.0.1', port: Number(process.argv[2]) };
Module({ imports: [BullModule.forRoot({ connection }), OrdersModule, SnowflakeModule.forRoot()] })(
  AppModule,
);

const app = await NestFactory.createApplicationContext(AppModule, { logger: ['error'] });
app.enableShutdownHooks();
console.log('The app has started.');
