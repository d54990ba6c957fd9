import { execFileSync } from 'node:child_process';
import { setImmediate } from 'node:timers/promises';
import { expect, test } from '@jest/globals';
import { Test } from '@nestjs/testing';
import { nextSnowflakeId, SnowflakeModule, SnowflakeService } from '../../lib/index.js';
import { compile, fault, isRising, service } from '../support/boot.js';

const app = (options) => compile({ imports: [SnowflakeModule.forRoot(options)] });
const nextWorker = () => Number((BigInt(nextSnowflakeId()) >> 12n) & 1023n);

test('throws before boot, and names the fix', async () => {
  expect(nextSnowflakeId).toThrow(fault('NOT_RUNNING'));
  expect(nextSnowflakeId).toThrow('SnowflakeModule.forRoot()');
  const module = await app({ workerId: 3 });
  expect(nextWorker()).toBe(3);
  await module.close();
});

test('serves work that drains after shutdown, but never the boot of the next app', async () => {
  await (await app({ workerId: 3 })).close();
  expect(nextWorker()).toBe(3);
  const useFactory = () => setImmediate().then(() => ({ workerId: nextWorker() }));
  await expect(
    compile({ imports: [SnowflakeModule.forRootAsync({ useFactory })] }),
  ).rejects.toEqual(fault('NOT_RUNNING'));
});

test('takes a shard key, ignores an entity, and refuses a bare key', async () => {
  const ids = await service({ workerId: 3, layout: 'sharded' });
  class Order {
    shardKey = 'not ours';
  }
  expect(ids.parse(nextSnowflakeId({ shardKey: 69 })).shard).toBe(5);
  const shards = [new Order(), new Order(), null].map((it) => ids.parse(nextSnowflakeId(it)).shard);
  expect(new Set(shards).size).toBe(3);
  expect(() => nextSnowflakeId('69')).toThrow('Pass { shardKey }');
});

test('never ignores a shard key that is misspelt, or in an object with no prototype', async () => {
  const ids = await service({ workerId: 3, layout: 'sharded' });
  expect(() => nextSnowflakeId({ shardkey: 69 })).toThrow("'shardkey'");
  const options = Object.assign(Object.create(null), { shardKey: 69 });
  expect([1, 2].map(() => ids.parse(nextSnowflakeId(options)).shard)).toEqual([5, 5]);
});

test('on a layout with no shard field, ignores a plain row and refuses a key', async () => {
  const ids = await service({ workerId: 3 });
  expect(ids.isValid(nextSnowflakeId({ sku: 'TEA' }))).toBe(true);
  expect(() => nextSnowflakeId({ shardKey: 69 })).toThrow('no shard field');
});

test("draws on the service's sequence", async () => {
  const ids = await service({ workerId: 3 });
  const mixed = Array.from({ length: 50 }, () => [ids.nextId(), nextSnowflakeId()]);
  expect(isRising(mixed.flat())).toBe(true);
});

test('follows the newest open app, in any order of closing', async () => {
  const first = await app({ workerId: 1 });
  const second = await app({ workerId: 2 });
  const third = await app({ workerId: 3 });
  await second.close();
  await second.close();
  expect(nextWorker()).toBe(3);
  await third.close();
  expect(nextWorker()).toBe(1);
  await first.close();
});

test('passes over named generators and apps that failed to boot', async () => {
  await app({ workerId: 1 });
  await app({ workerId: 2, name: 'legacy' });
  await expect(app({ workerId: -1 })).rejects.toEqual(fault('INVALID_OPTION'));
  expect(nextWorker()).toBe(1);
});

test('serves a provider that injects the service, from its creation to its shutdown', async () => {
  const seen = [];
  const note = () => void seen.push(nextWorker());
  const useFactory = () => {
    note();
    return { onModuleDestroy: note, onApplicationShutdown: note };
  };
  const module = await Test.createTestingModule({
    imports: [SnowflakeModule.forRoot({ workerId: 5 })],
    providers: [{ provide: 'user', inject: [SnowflakeService], useFactory }],
  }).compile();
  await module.close();
  expect(seen).toEqual([5, 5, 5]);
});

test('follows overrideProvider', async () => {
  const module = await Test.createTestingModule({ imports: [SnowflakeModule.forRoot()] })
    .overrideProvider(SnowflakeService)
    .useValue({ nextId: () => '42' })
    .compile();
  expect(nextSnowflakeId()).toBe('42');
  await module.close();
  expect(nextSnowflakeId).toThrow(fault('NOT_RUNNING'));
});

test('the CommonJS copy reaches an app of the ESM copy, and the reverse', () => {
  const script = `
    import { NestFactory } from '@nestjs/core';
    import * as esm from './dist/esm/index.js';
    import cjs from './dist/cjs/index.js';
    for (const [workerId, host, guest] of [[7, esm, cjs], [8, cjs, esm]]) {
      const root = host.SnowflakeModule.forRoot({ workerId });
      const app = await NestFactory.createApplicationContext(root, { logger: false });
      console.log(app.get(host.SnowflakeService).parse(guest.nextSnowflakeId()).workerId + '');
      await app.close();
    }`;
  const args = ['--input-type=module', '-e', script];
  expect(execFileSync(process.execPath, args, { env: process.env }).toString()).toBe('7\n8\n');
});
