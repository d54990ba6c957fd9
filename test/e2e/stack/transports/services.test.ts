// Runs the example of docs/services.md, as it is printed there, in three processes.
import { spawn } from 'node:child_process';
import { once } from 'node:events';
import { mkdtempSync, rmSync, writeFileSync } from 'node:fs';
import { join, resolve } from 'node:path';
import { fileURLToPath } from 'node:url';
import { afterAll, beforeAll, expect, test } from '@jest/globals';
import { ClientProxyFactory, Transport } from '@nestjs/microservices';
import { firstValueFrom } from 'rxjs';
import request from 'supertest';
import ts from 'typescript';
import { SAMPLES, typeErrors } from '../../../support/docs.js';
import { FRESH } from '../../../support/dtos.js';
import { describeWith } from '../../../support/installed.js';
import { freePort, startRedis } from '../../../support/servers.js';

const folder = mkdtempSync(fileURLToPath(new URL('node_modules/.services-', import.meta.url)));
afterAll(() => rmSync(folder, { recursive: true }));

const files = SAMPLES.filter(({ path }) => path.includes('services.md')).map(({ code }) => ({
  path: join(folder, /^\/\/ (\S+)/.exec(code)[1]),
  code,
}));

beforeAll(() => {
  writeFileSync(join(folder, 'package.json'), '{ "type": "module" }');
  const compilerOptions = {
    target: 'es2023',
    module: 'es2022',
    experimentalDecorators: true,
    emitDecoratorMetadata: true,
  };
  for (const { path, code } of files) {
    writeFileSync(path, code);
    writeFileSync(
      path.replace(/ts$/, 'js'),
      ts.transpileModule(code, { compilerOptions }).outputText,
    );
  }
});

test('the example compiles', () => {
  expect(files).toHaveLength(5);
  expect(typeErrors(files, { 'nestjs-snowflake-id': [resolve('dist/esm/index.d.ts')] })).toBe('');
});

describeWith('redis-server')('a gateway, a service and a consumer', () => {
  const children = [];
  let redis, http, service, consumer;

  async function start(name, variables) {
    const args = ['--import', new URL('resolve.js', import.meta.url).href, join(folder, name)];
    const env = { ...process.env, NO_COLOR: '1', REDIS_PORT: redis.port, ...variables };
    const child = spawn(process.execPath, args, { env });
    const exited = once(child, 'exit');
    children.push({ child, exited });
    let output = '';
    for (const stream of [child.stdout, child.stderr]) {
      stream.on('data', (chunk) => child.emit('output', (output += chunk)));
    }
    const printed = async (text) => {
      while (!output.includes(text)) {
        if (child.exitCode !== null) throw new Error(`${name} has exited:\n${output}`);
        await Promise.race([once(child, 'output'), exited]);
      }
      return output;
    };
    await printed('successfully started');
    return printed;
  }

  beforeAll(async () => {
    redis = await startRedis();
    const port = await freePort();
    [service, consumer] = await Promise.all([
      start('service.js'),
      start('consumer.js'),
      start('gateway.js', { PORT: port }),
    ]);
    http = request(`http://127.0.0.1:${port}`);
  });

  afterAll(async () => {
    await Promise.all(children.map(({ child, exited }) => child.kill() && exited));
    await redis.stop();
  });

  test('agree on one ID, and a retried POST creates nothing twice', async () => {
    const sent = { id: '7', lines: [{ sku: 'tea' }] };
    const post = async (key) =>
      (await http.post('/orders').set('Idempotency-Key', key).send(sent).expect(201)).body;
    const order = await post('first');
    expect(order).toEqual({ id: FRESH, lines: [{ id: FRESH, sku: 'tea' }] });
    await consumer(`Shipped order ${order.id} with lines ${order.lines[0].id}`);

    expect(await post('first')).toEqual(order);
    const output = await consumer(`Skipped order ${order.id}`);
    expect(output.match(/Shipped/g)).toHaveLength(1);
    expect((await post('second')).id).not.toBe(order.id);
    await http.post('/orders').send(sent).expect(400);
  });

  test('refuse a rounded ID, and log it', async () => {
    const options = { host: '127.0.0.1', port: redis.port };
    const client = ClientProxyFactory.create({ transport: Transport.REDIS, options });
    const order = { id: 2 ** 60, lines: [] };
    try {
      const asking = firstValueFrom(client.send('order.create', { key: 'rounded', order }));
      await expect(asking).rejects.toMatchObject({ statusCode: 400 });
      client.emit('order.placed', order);
      expect(await service('OrdersController.create refused')).toMatch('already been rounded');
      expect(await consumer('ShippingController.ship refused')).toMatch('already been rounded');
    } finally {
      await client.close();
    }
  });
});
