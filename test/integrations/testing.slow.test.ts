import { execFileSync } from 'node:child_process';
import { expect, jest, test } from '@jest/globals';
import { Module } from '@nestjs/common';
import { ConfigModule } from '@nestjs/config';
import { Test } from '@nestjs/testing';
import {
  getSnowflakeToken,
  nextSnowflakeId,
  SnowflakeHealthIndicator,
  SnowflakeModule,
  SnowflakeService,
} from '../../lib/index.js';
import { SnowflakeTestClock, SnowflakeTestingModule } from '../../lib/integrations/testing.js';
import { compile, fault, isRising } from '../support/boot.js';

const START = Date.UTC(2025, 0, 1);
// Users keep these in snapshots.
const FIRST = ['1874244142494646272', '1874244142494646273'];

async function boot(options?, ...imports) {
  const module = await compile({ imports: [...imports, SnowflakeTestingModule.forRoot(options)] });
  return { module, ids: module.get(SnowflakeService), clock: module.get(SnowflakeTestClock) };
}

test('each compile starts afresh, even from one definition and with the last still open', async () => {
  expect(FIRST[0]).toBe(String(BigInt(START - 1288834974657) << 22n));
  const imports = [SnowflakeTestingModule.forRoot()];
  for (let run = 0; run < 2; run++) {
    const module = await compile({ imports });
    expect([module.get(SnowflakeService).nextId(), nextSnowflakeId()]).toEqual(FIRST);
    module.get(SnowflakeTestClock).advance(1000);
  }
});

test('the test moves the clock, and the clock policy applies', async () => {
  const { module, ids, clock } = await boot({ now: '2026-03-01', workerId: 9 });
  const next = () => ids.parse(ids.nextId());
  expect(next()).toMatchObject({ timestamp: Date.UTC(2026, 2, 1), workerId: 9, sequence: 0 });
  clock.advance(250);
  expect(next().timestamp).toBe(Date.UTC(2026, 2, 1) + 250);
  clock.set(new Date(START));
  expect(clock.now()).toBe(START);
  expect(next).toThrow(fault('CLOCK_BACKWARDS'));
  expect(module.get(SnowflakeHealthIndicator).isHealthy().snowflake.status).toBe('down');
});

test('more IDs than a tick holds repeat too, under fake timers as well', async () => {
  const many = async () => (await boot()).ids.nextIds(10_000);
  const first = await many();
  jest.useFakeTimers({ now: Date.UTC(2031, 0, 1), doNotFake: ['nextTick', 'setImmediate'] });
  const second = await many().finally(() => jest.useRealTimers());
  expect(second).toEqual(first);
  expect(isRising(first)).toBe(true);
});

test.each([
  ['before', true],
  ['after', true],
  ['before', false],
  ['after', false],
])('takes over an app imported %s it (isGlobal: %s)', async (order, isGlobal) => {
  const claim = jest.fn();
  const useFactory = async () => ({ layout: 'discord', workerId: { store: 'redis', claim } });
  @Module({
    imports: [SnowflakeModule.forRootAsync({ isGlobal, useFactory })],
    providers: [{ provide: 'user', inject: [SnowflakeService], useFactory: (ids) => ({ ids }) }],
  })
  class AppModule {}

  const imports = [AppModule, SnowflakeTestingModule.forRoot()];
  const module = await compile({ imports: order === 'before' ? imports : imports.reverse() });
  const { ids } = module.get('user');
  expect(ids).toBe(module.get(SnowflakeService));
  const first = BigInt(START - 1420070400000) << 22n;
  expect([ids.nextId(), nextSnowflakeId()]).toEqual([`${first}`, `${first + 1n}`]);
  expect(claim).not.toHaveBeenCalled();
});

test("its options beat the default generator's, and named ones keep their layout", async () => {
  const { module, ids } = await boot(
    { layout: 'classic' },
    SnowflakeModule.forRoot({ layout: 'twitter', datacenterId: 3, workerId: 4 }),
    SnowflakeModule.forRoot({ name: 'small', layout: 'safe53' }),
    SnowflakeModule.forRoot({ name: 'alike', workerId: 5 }),
  );
  expect([ids.nextId(), module.get(getSnowflakeToken('alike')).nextId()]).toEqual(FIRST);
  expect(module.get(getSnowflakeToken('small')).nextNumber()).toBe(789_004_800 * 2 ** 21);
});

test('starts after an epoch that is later than its usual start', async () => {
  const { ids } = await boot({}, SnowflakeModule.forRoot({ epoch: '2026-06-01' }));
  const id = ids.nextId();
  expect(ids.parse(id).timestamp).toBe(Date.UTC(2026, 6, 1));
  expect(Number.isSafeInteger(Number(id))).toBe(false);
});

test('ignores ConfigService', async () => {
  const load = [() => ({ SNOWFLAKE_LAYOUT: 'safe53', SNOWFLAKE_WORKER_ID: 9 })];
  const { ids } = await boot({}, ConfigModule.forRoot({ load }), SnowflakeModule.forRoot());
  expect(ids.nextIds(2)).toEqual(FIRST);
});

test('needs no test runner, ignores the variables, and takes over the other copy', () => {
  const script = `
    import { Test } from '@nestjs/testing';
    import { SnowflakeTestingModule } from './dist/esm/integrations/testing.js';
    import cjs from './dist/cjs/index.js';
    const imports = [cjs.SnowflakeModule.forRoot(), SnowflakeTestingModule.forRoot()];
    const module = await Test.createTestingModule({ imports }).compile();
    console.log(module.get(cjs.SnowflakeService).nextId(), cjs.nextSnowflakeId());`;
  const env = {
    SNOWFLAKE_WORKER_ID: 'nonsense',
    SNOWFLAKE_DATACENTER_ID: '3',
    SNOWFLAKE_LAYOUT: 'twitter',
    SNOWFLAKE_EPOCH: '2020-01-01',
    SNOWFLAKE_NAMESPACE: '${UNEXPANDED}',
  };
  const output = execFileSync(process.execPath, ['--input-type=module', '-e', script], { env });
  expect(output.toString()).toBe(`${FIRST.join(' ')}\n`);
});

test('useMocker leaves a real registration alone', async () => {
  const imports = [SnowflakeModule.forRoot({ workerId: 6 })];
  const module = await Test.createTestingModule({ imports })
    .useMocker(() => ({}))
    .compile();
  expect(module.get(SnowflakeService).workerId).toBe(6);
  await module.close();
});

test("a fault in the app's options fails the compile", async () => {
  await expect(boot({}, SnowflakeModule.forRoot({ layout: 'clasic' }))).rejects.toEqual(
    fault('INVALID_OPTION'),
  );
});

test.each([null, { workerId: 1024 }, { workerId: 'hostname' }, { epcoh: 0 }, { now: 'noon' }])(
  'refuses the options %j',
  (options) => expect(boot(options)).rejects.toEqual(fault('INVALID_OPTION')),
);

test('the clock refuses what is no time, and stays where it was', () => {
  const clock = new SnowflakeTestClock();
  expect(() => clock.advance(NaN)).toThrow(fault('INVALID_ARGUMENT'));
  expect(() => clock.set('2025-02-30')).toThrow(fault('INVALID_ARGUMENT'));
  expect(clock.now()).toBe(START);
});
