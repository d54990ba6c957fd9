// Prints what /health answers before, during and after a clock fault. Its argument is the compiled
// recipe. It runs outside Jest, which cannot load Terminus 11 (CommonJS) beside Nest 12 (ESM).
import { pathToFileURL } from 'node:url';
import { Test } from '@nestjs/testing';
import { nextSnowflakeId } from 'nestjs-snowflake-id';
import { SnowflakeTestClock, SnowflakeTestingModule } from 'nestjs-snowflake-id/testing';

const { HealthModule } = await import(pathToFileURL(process.argv[2]));
const imports = [HealthModule, SnowflakeTestingModule.forRoot()];
const module = await Test.createTestingModule({ imports }).compile();
const app = module.createNestApplication({ logger: false });
await app.listen(0, '127.0.0.1');
nextSnowflakeId();

const replies = [];
for (const stepMs of [0, -60_000, 60_000]) {
  app.get(SnowflakeTestClock).advance(stepMs);
  const response = await fetch(`${await app.getUrl()}/health`);
  replies.push([response.status, await response.json()]);
}
console.log(JSON.stringify(replies));
await app.close();
