import { afterEach, describe, expect, it, jest } from '@jest/globals';
import { Injectable, Logger, Module } from '@nestjs/common';
import { ConfigModule, ConfigService } from '@nestjs/config';
import { setTimeout as sleep } from 'node:timers/promises';
import { inspect } from 'node:util';
import { getSnowflakeToken, InjectSnowflake } from '../../lib/index.js';
import { SnowflakeModule, SnowflakeService } from '../../lib/index.js';
import { compile, service } from '../support/boot.js';

const workerOf = async (...imports) => (await compile({ imports })).get(SnowflakeService).workerId;

afterEach(() => {
  delete process.env.SNOWFLAKE_WORKER_ID;
  jest.restoreAllMocks();
});

it("is ready in another module's constructor, beside a named generator", async () => {
  @Injectable()
  class Orders {
    readonly first;
    constructor(ids: SnowflakeService, @InjectSnowflake('small') small: SnowflakeService) {
      this.first = [ids.parse(ids.nextId()).workerId, small.parse(small.nextNumber()).workerId];
    }
  }
  @Module({ providers: [Orders] })
  class OrdersModule {}

  const small = SnowflakeModule.forRoot({ name: 'small', layout: 'safe53', workerId: 3 });
  const app = await compile({
    imports: [OrdersModule, SnowflakeModule.forRoot({ workerId: 7 }), small],
  });
  expect(app.get(Orders).first).toEqual([7, 3]);
  expect(app.get(getSnowflakeToken('small')).status().layout).toBe('safe53');
});

it('keeps to its importer with isGlobal: false', async () => {
  @Module({ providers: [{ provide: 'x', useFactory: (ids) => ids, inject: [SnowflakeService] }] })
  class Outsider {}
  const imports = [Outsider, SnowflakeModule.forRoot({ workerId: 1, isGlobal: false })];
  await expect(compile({ imports })).rejects.toThrow(/can't resolve/);
});

it('logs one line at boot', async () => {
  const log = jest.spyOn(Logger.prototype, 'log');
  process.env.SNOWFLAKE_WORKER_ID = '7';
  await service();
  expect(log.mock.calls.flat().filter((line) => /Worker/.test(line))).toEqual([
    'Worker ID 7 from SNOWFLAKE_WORKER_ID; layout classic, last date 2080-07-10',
  ]);
});

describe('forRootAsync', () => {
  class Factory {
    createSnowflakeOptions = async () => ({ workerId: 21 });
  }
  @Module({ providers: [Factory], exports: [Factory] })
  class FactoryModule {}
  const imports = [FactoryModule];

  it.each([
    { imports, inject: [Factory], useFactory: (it) => it.createSnowflakeOptions() },
    { useClass: Factory },
    { imports, useExisting: Factory },
  ])('takes its options from source %#', async (options) => {
    expect(await workerOf(SnowflakeModule.forRootAsync(options))).toBe(21);
  });

  it.each([
    [{}, /Give one of: useFactory/],
    [{ useFactory: () => ({}), workerId: 1 }, /Unknown option 'workerId'/],
    [{ useFactory: () => ({ name: 'x' }) }, /Unknown option 'name'/],
    [{ useFactory: () => undefined }, /options: undefined/],
    [{ useClass: class Empty {} }, /createSnowflakeOptions/],
  ])('refuses bad options %#', async (options, message) => {
    await expect(async () => workerOf(SnowflakeModule.forRootAsync(options))).rejects.toThrow(
      message,
    );
  });
});

describe('ConfigService', () => {
  const slowly = () => sleep(30, { SNOWFLAKE_WORKER_ID: 33 });

  it.each([true, false])('is waited for, with isGlobal: %p', async (isGlobal) => {
    const config = ConfigModule.forRoot({ isGlobal, ignoreEnvFile: true, load: [slowly] });
    expect(await workerOf(SnowflakeModule.forRoot(), config)).toBe(33);
  });

  it('comes after the option and before process.env', async () => {
    process.env.SNOWFLAKE_WORKER_ID = '9';
    const validate = () => ({ SNOWFLAKE_WORKER_ID: 34 });
    const config = () => ConfigModule.forRoot({ ignoreEnvFile: true, validate });
    expect(await workerOf(config(), SnowflakeModule.forRoot())).toBe(34);
    expect(await workerOf(config(), SnowflakeModule.forRoot({ workerId: 2 }))).toBe(2);
  });

  it('leaves process.env to answer for a name that it hides', async () => {
    process.env.SNOWFLAKE_WORKER_ID = '9';
    const hiding = { ignoreEnvFile: true, skipProcessEnv: true, validate: () => ({}) };
    expect(await workerOf(ConfigModule.forRoot(hiding), SnowflakeModule.forRoot())).toBe(9);
  });

  it("may be a test's stand-in", async () => {
    const useValue = { get: (name) => ({ SNOWFLAKE_WORKER_ID: '35' })[name] };
    const providers = [{ provide: ConfigService, useValue }];
    const app = await compile({ imports: [SnowflakeModule.forRoot()], providers });
    expect(app.get(SnowflakeService).workerId).toBe(35);
  });

  it('is found when a bundler has renamed it', async () => {
    const rename = (value) => Object.defineProperty(ConfigService, 'name', { value });
    const config = ConfigModule.forRoot({ ignoreEnvFile: true, load: [slowly] });
    rename('ConfigService2');
    const workerId = workerOf(SnowflakeModule.forRoot(), config);
    expect(await workerId.finally(() => rename('ConfigService'))).toBe(33);
  });

  it("is not mistaken for the app's own class of that name", async () => {
    const Own = class ConfigService {
      get = () => 'nonsense';
    };
    @Module({ providers: [Own], exports: [Own] })
    class OwnModule {}
    expect(await workerOf(OwnModule, SnowflakeModule.forRoot({ workerId: 4 }))).toBe(4);
  });
});

it('names forRoot() when the service is listed as a provider', async () => {
  await expect(compile({ providers: [SnowflakeService] })).rejects.toThrow(
    'Import SnowflakeModule.forRoot()',
  );
});

it('shows no inner part of the service, and works behind a Proxy', async () => {
  const ids = await service({ workerId: 4 });
  expect(inspect(ids)).toBe('SnowflakeService {}');
  expect(JSON.stringify(ids)).toBe('{}');
  expect(Object.getOwnPropertyNames(ids)).toEqual(['isValid']);
  const proxy = new Proxy(ids, {});
  expect(proxy.parse(proxy.nextId()).workerId).toBe(4);
});
