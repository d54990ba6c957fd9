import { execFileSync } from 'node:child_process';
import { expect, test } from '@jest/globals';

const SCRIPT = `
  import 'reflect-metadata';
  import { Controller, Get, Module, UseInterceptors } from '@nestjs/common';
  import { NestFactory } from '@nestjs/core';
  import { SnowflakeInterceptor, SnowflakeModule } from 'nestjs-snowflake-id';

  class Entity {
    save() {}
    remove() {}
    reload() {}
  }
  class Row extends Entity {
    constructor(id) {
      super();
      Object.assign(this, { id, customerId: id + 1n, note: 'n' });
    }
    get label() {}
  }
  class Rows {
    all() {
      return Array.from({ length: 200_000 }, (_, at) => new Row(2n ** 60n + BigInt(at)));
    }
  }
  const descriptor = Object.getOwnPropertyDescriptor(Rows.prototype, 'all');
  for (const decorate of [Get(), UseInterceptors(SnowflakeInterceptor)]) {
    decorate(Rows.prototype, 'all', descriptor);
  }
  Controller()(Rows);
  class App {}
  Module({ imports: [SnowflakeModule.forRoot({ workerId: 1 })], controllers: [Rows] })(App);

  const app = await NestFactory.create(App, { logger: false });
  await app.listen(0, '127.0.0.1');
  const rows = await (await fetch(await app.getUrl())).json();
  console.log(JSON.stringify([rows.length, rows.at(-1).id]));
  await app.close();`;

test('200,000 entities with bigint keys are sent from a heap of 256 MB', () => {
  const args = ['--max-old-space-size=256', '--input-type=module', '-e', SCRIPT];
  const output = execFileSync(process.execPath, args, { encoding: 'utf8' });
  expect(JSON.parse(output)).toEqual([200_000, String(2n ** 60n + 199_999n)]);
});
