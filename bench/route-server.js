// The apps that route.js times.
import 'reflect-metadata';
import { Body, Controller, Module, Post, UseInterceptors, ValidationPipe } from '@nestjs/common';
import { NestFactory } from '@nestjs/core';
import { ExecutionContextHost } from '@nestjs/core/helpers/execution-context-host.js';
import { ExpressAdapter } from '@nestjs/platform-express';
import { FastifyAdapter } from '@nestjs/platform-fastify';
import { Type } from 'class-transformer';
import { IsOptional, IsString, ValidateNested } from 'class-validator';
import { SnowflakeId, SnowflakeInterceptor, SnowflakeModule, StampIds } from 'nestjs-snowflake-id';
import { lastValueFrom, of } from 'rxjs';
import { median } from './child.js';
import { memoryLease } from './subjects.js';

const ID = '1785223470585921538';

/** The baseline has as many rules, but no marks, or the library would guard it too. */
function orderClass(...rules) {
  class Item {}
  class Order {}
  for (const { prototype } of [Item, Order]) for (const rule of rules) rule(prototype, 'id');
  IsString()(Item.prototype, 'sku');
  IsString()(Order.prototype, 'note');
  for (const decorate of [Type(() => Item), ValidateNested()]) decorate(Order.prototype, 'items');
  return Order;
}

const MarkedOrder = orderClass(SnowflakeId());
const PlainOrder = orderClass(IsOptional(), IsString());

function controller() {
  class Routes {}
  Controller()(Routes);
  return Routes;
}

function route({ prototype }, path, handler, { decorators = [], type, pipes = [] } = {}) {
  const descriptor = { value: Object.defineProperty(handler, 'name', { value: path }) };
  prototype[path] = handler;
  Reflect.defineMetadata('design:paramtypes', type ? [type] : [], prototype, path);
  if (type) Body(...pipes)(prototype, path, 0);
  for (const decorate of [...decorators, Post(path)]) decorate(prototype, path, descriptor);
}

const noOp = () => [UseInterceptors({ intercept: (_, next) => next.handle() })];
const intercepted = () => [UseInterceptors(SnowflakeInterceptor)];

const Orders = controller();
const validation = new ValidationPipe({ whitelist: true, transform: true });
for (const [name, pipes] of Object.entries({ bare: [], validated: [validation] })) {
  // Constant IDs, so that all routes send replies of the same size.
  const withIds = (order) => {
    order.id = ID;
    for (const item of order.items) item.id = ID;
    return order;
  };
  route(Orders, `${name}/no-op`, withIds, { decorators: noOp(), type: PlainOrder, pipes });
  const ways = { interceptor: intercepted(), 'stamp-ids': [StampIds()] };
  for (const [way, decorators] of Object.entries(ways)) {
    route(Orders, `${name}/${way}`, (order) => order, { decorators, type: MarkedOrder, pipes });
  }
}

/** Makes its rows at the first call, so that a run for memory holds only those that it asks for. */
function rowsOf(count, idType) {
  let rows;
  const row = (_, at) => ({
    id: idType(BigInt(ID) + BigInt(at)),
    customerId: ID,
    note: 'Leave it at the door',
    quantity: at % 10,
    isPaid: at % 2 === 0,
  });
  return () => (rows ??= Array.from({ length: count }, row));
}

for (const count of [10, 1000, 100_000]) {
  route(Orders, `${count}/no-op`, rowsOf(count, String), { decorators: noOp() });
  route(Orders, `${count}/strings`, rowsOf(count, String), { decorators: intercepted() });
  route(Orders, `${count}/bigints`, rowsOf(count, BigInt), { decorators: intercepted() });
}

const [platform, mode] = process.argv.slice(2);

async function listen(Routes, imports) {
  class App {}
  Module({ imports, controllers: [Routes] })(App);
  const adapter = platform === 'Fastify' ? new FastifyAdapter() : new ExpressAdapter();
  const app = await NestFactory.create(App, adapter, { logger: ['error'] });
  await app.listen(0, '127.0.0.1');
  return app;
}

function unmarked() {
  const Routes = controller();
  route(Routes, 'unmarked', () => ({ id: ID }));
  return Routes;
}

// A large body would otherwise time the default layout, which holds 4,096 IDs a millisecond.
const layout = mode === 'wide' ? { timestampBits: 41, workerBits: 4, sequenceBits: 18 } : undefined;
const apps =
  mode === 'lease'
    ? [
        await listen(unmarked(), []),
        await listen(unmarked(), [SnowflakeModule.forRoot({ workerId: await memoryLease() })]),
      ]
    : [await listen(Orders, [SnowflakeModule.forRoot({ layout })])];

/** Stamps 10,000 items in bodies of `count`, without HTTP. Each body adds the cost of one call. */
async function nsPerItem(count) {
  const text = JSON.stringify(Array(count).fill({ sku: 'tea' }));
  const requests = Array.from({ length: 10_000 / count }, () => ({
    method: 'POST',
    body: JSON.parse(text),
  }));
  const handler = Orders.prototype['bare/interceptor'];
  const calls = requests.map((request) => [
    new ExecutionContextHost([request], Orders, handler),
    { handle: () => of(void handler(request.body, request)) },
  ]);
  const interceptor = apps[0].get(SnowflakeInterceptor);
  const start = performance.now();
  for (const [context, next] of calls) await lastValueFrom(interceptor.intercept(context, next));
  const ms = performance.now() - start;
  if (!requests.every(({ body }) => body.at(-1).id)) throw new Error('An item has no ID.');
  return (ms * 1e6) / 10_000;
}

const ANSWERS = {
  cpu() {
    const { user, system } = process.cpuUsage();
    return user + system;
  },

  peakMb: () => process.resourceUsage().maxRSS / 1024,

  async items() {
    const times = { 1: [], 1000: [], 10000: [] };
    for (let round = 0; round < 21; round++) {
      for (const count in times) times[count].push(await nsPerItem(Number(count)));
    }
    return Object.fromEntries(Object.entries(times).map(([count, all]) => [count, median(all)]));
  },
};

process.on('message', async (question) => process.send(await ANSWERS[question]()));
process.on('disconnect', () => process.exit());
process.send(apps.map((app) => app.getHttpServer().address().port));
