import { deepStrictEqual, notStrictEqual, strictEqual } from 'node:assert';
import { Body, Controller, Get, Param, Post, UseInterceptors } from '@nestjs/common';
import {
  KeepIds,
  nextSnowflakeId,
  ParseSnowflakePipe,
  SnowflakeHealthIndicator,
  SnowflakeId,
  SnowflakeInterceptor,
  SnowflakeService,
  StampIds,
} from 'nestjs-snowflake-id';
import { type Feature, send } from '../feature.js';

class OrderDto {
  @SnowflakeId() id!: string;
}

@Controller('orders')
class OrdersController {
  constructor(private readonly ids: SnowflakeService) {}

  @Post('intercepted')
  @UseInterceptors(SnowflakeInterceptor)
  intercepted(@Body() order: OrderDto) {
    return order;
  }

  @Post('stamped')
  @StampIds()
  stamped(@Body() order: OrderDto) {
    return order;
  }

  @Post('kept')
  @KeepIds()
  kept(@Body() order: OrderDto) {
    return order;
  }

  @Post('plain')
  plain(@Body() order: OrderDto) {
    return order;
  }

  @Get(':id')
  find(@Param('id', ParseSnowflakePipe) id: string) {
    return { id, workerId: this.ids.parse(id).workerId };
  }
}

export const feature: Feature = {
  module: { controllers: [OrdersController] },
  async check(app) {
    const { workerId } = app.get(SnowflakeService);
    for (const route of ['intercepted', 'stamped']) {
      const { id } = (await send(app, `/orders/${route}`, { id: '1' })).body;
      notStrictEqual(id, '1');
      deepStrictEqual((await send(app, `/orders/${id}`)).body, { id, workerId });
    }
    strictEqual((await send(app, `/orders/${nextSnowflakeId()}`)).body.workerId, workerId);
    deepStrictEqual((await send(app, '/orders/kept', { id: '1' })).body, { id: '1' });
    strictEqual((await send(app, '/orders/plain', { id: '1' })).status, 400);
    strictEqual((await send(app, '/orders/1e3')).status, 400);
    strictEqual(app.get(SnowflakeHealthIndicator).isHealthy().snowflake.status, 'up');
  },
};
