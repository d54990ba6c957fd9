import { Test } from '@nestjs/testing';
import { nextSnowflakeId } from 'nestjs-snowflake-id';
import { SnowflakeTestingModule } from 'nestjs-snowflake-id/testing';
import { AppModule, checkApp } from '../src/app.js';

test('the app works', async () => {
  const module = await Test.createTestingModule({ imports: [AppModule] }).compile();
  await checkApp(module.createNestApplication());
}, 60_000);

test('the testing module takes it over', async () => {
  const imports = [AppModule, SnowflakeTestingModule.forRoot()];
  const module = await Test.createTestingModule({ imports }).compile();
  expect(nextSnowflakeId()).toBe('1874244142494646272');
  await module.close();
}, 60_000);
