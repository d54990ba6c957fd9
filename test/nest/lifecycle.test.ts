import { setTimeout as sleep } from 'node:timers/promises';
import { expect, it } from '@jest/globals';
import { Controller, Get, Injectable, Module, Scope } from '@nestjs/common';
import { LazyModuleLoader, ModuleRef, NestFactory } from '@nestjs/core';
import { Test } from '@nestjs/testing';
import request from 'supertest';
import { createLease } from '../../lib/core.js';
import {
  getSnowflakeToken,
  nextSnowflakeId,
  SnowflakeModule,
  SnowflakeService,
} from '../../lib/index.js';
import { compile, fault, isRising } from '../support/boot.js';

const QUIET = { logger: false, abortOnError: false };

async function until(condition) {
  while (!condition()) await sleep(5);
}

it.each(['providers', 'controllers'])('ends when one of the %s fails the boot', async (kind) => {
  let ids;
  @Controller()
  class Broken {
    constructor(service: SnowflakeService) {
      ids = service;
      throw new Error('no database');
    }
  }
  const slow = { provide: 'slow', useFactory: () => sleep(30) };
  const metadata = { imports: [SnowflakeModule.forRoot()], providers: [slow], controllers: [] };
  metadata[kind].push(Broken);
  @Module(metadata)
  class AppModule {}

  await expect(NestFactory.create(AppModule, QUIET)).rejects.toThrow('no database');
  await until(() => !ids.status().healthy);
  expect(ids.status().error.code).toBe('CLOSED');
  expect(nextSnowflakeId).toThrow(fault('NOT_RUNNING'));
});

it('goes on when a request-scoped provider or a lazy module fails', async () => {
  @Injectable({ scope: Scope.REQUEST })
  class PerRequest {
    constructor() {
      throw new Error('bad request');
    }
  }
  @Module({ providers: [{ provide: 'x', useFactory: () => Promise.reject(new Error('lazy')) }] })
  class BrokenModule {}
  @Module({ imports: [SnowflakeModule.forRoot({ name: 'lazy', layout: 'discord' })] })
  class LazyModule {}

  const early = {
    provide: 'early',
    inject: [ModuleRef],
    useFactory: (ref) => ({ onModuleInit: () => ref.resolve(PerRequest).catch(() => undefined) }),
  };
  const app = await compile({
    imports: [SnowflakeModule.forRoot()],
    providers: [PerRequest, early],
  });
  await app.init();
  const loader = app.get(LazyModuleLoader);
  await expect(loader.load(() => BrokenModule)).rejects.toThrow('lazy');
  const lazy = await loader.load(() => LazyModule);
  await sleep(50);
  expect(app.get(SnowflakeService).status().healthy).toBe(true);
  expect(lazy.get(getSnowflakeToken('lazy'), { strict: false }).status().healthy).toBe(true);
});

it("ends a lazily loaded module's generator with the app", async () => {
  @Module({ imports: [SnowflakeModule.forRoot()] })
  class LazyModule {}
  @Module({})
  class AppModule {}
  const app = await NestFactory.createApplicationContext(AppModule, QUIET);
  const lazy = await app.get(LazyModuleLoader).load(() => LazyModule);
  const ids = lazy.get(SnowflakeService, { strict: false });
  expect(ids.status().healthy).toBe(true);
  await app.close();
  expect(ids.status().error.code).toBe('CLOSED');
});

it('gives IDs from a short tail after shutdown, and none after close()', async () => {
  const app = await Test.createTestingModule({ imports: [SnowflakeModule.forRoot()] }).compile();
  const ids = app.get(SnowflakeService);
  const list = [ids.nextId()];
  await app.close();
  await sleep(50);
  list.push(ids.nextId(), await ids.nextIdAsync(), ...ids.nextIds(20_000));
  expect(isRising(list)).toBe(true);
  expect(() => ids.nextIds(200_000)).toThrow(fault('CLOSED'));
  ids.nextId();
  await ids.close();
  expect(() => ids.nextId()).toThrow(fault('CLOSED'));
});

it('gives the true time to a request, nextIdAsync and ready() after a freeze', async () => {
  let frozenMs = 0;
  const clock = () => Date.now() + frozenMs;
  const records = new Map();
  const store = {
    async read() {
      await sleep(5);
      return { nowMs: clock(), incarnation: 'one', records: new Map(records) };
    },
    async swap(_namespace, key, expected, next) {
      if (records.get(key) === expected) records.set(key, next);
    },
  };
  @Controller()
  class Handler {
    constructor(private readonly ids: SnowflakeService) {}
    @Get() get() {
      return this.ids.nextId();
    }
  }
  const module = await Test.createTestingModule({
    imports: [SnowflakeModule.forRoot({ workerId: createLease(store, { durable: true }), clock })],
    controllers: [Handler],
  }).compile();
  const app = await module.createNestApplication({ logger: false }).listen(0, '127.0.0.1');
  const ids = module.get(SnowflakeService);
  const calls = [
    async () => (await request(app).get('/').expect(200)).text,
    () => ids.nextIdAsync(),
    () => ids.ready().then(() => ids.nextId()),
  ];
  try {
    for (const call of calls) {
      frozenMs += 72_000;
      const before = clock();
      expect(ids.parse(await call()).timestamp).toBeGreaterThanOrEqual(before);
    }
  } finally {
    app.close();
    await module.close();
  }
});
