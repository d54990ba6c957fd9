import { deepStrictEqual, strictEqual } from 'node:assert';
import { Body, Controller, Post, UseInterceptors, ValidationPipe } from '@nestjs/common';
import { Type } from 'class-transformer';
import { ValidateNested } from 'class-validator';
import {
  IsSnowflakeId,
  SnowflakeId,
  SnowflakeInterceptor,
  SnowflakeService,
  StampIds,
} from 'nestjs-snowflake-id';
import { type Feature, send } from '../feature.js';

class LineDto {
  @SnowflakeId() id!: string;
}

class CartDto {
  @SnowflakeId() id!: string;
  @IsSnowflakeId() customerId!: string;
  @ValidateNested() @Type(() => LineDto) lines!: LineDto[];
}

@Controller('carts')
class CartsController {
  @Post()
  @UseInterceptors(SnowflakeInterceptor)
  create(@Body() cart: CartDto) {
    return cart;
  }

  @Post('keep')
  @StampIds({ keep: true })
  keep(@Body() cart: CartDto) {
    return cart;
  }
}

export const feature: Feature = {
  module: { controllers: [CartsController] },
  setUp(app) {
    const strict = { whitelist: true, forbidNonWhitelisted: true, transform: true };
    app.useGlobalPipes(new ValidationPipe(strict));
  },
  async check(app) {
    const ids = app.get(SnowflakeService);
    const cart = { customerId: '1785223470585921538', lines: [{}] };
    const { status, body } = await send(app, '/carts', cart);
    strictEqual(status, 201, JSON.stringify(body));
    deepStrictEqual([ids.isValid(body.id), ids.isValid(body.lines[0].id)], [true, true]);
    const kept = (await send(app, '/carts/keep', { ...cart, id: body.id })).body;
    deepStrictEqual([kept.id, ids.isValid(kept.lines[0].id)], [body.id, true]);
    strictEqual((await send(app, '/carts', { ...cart, stray: 1 })).status, 400);
    strictEqual((await send(app, '/carts', { ...cart, customerId: 2 ** 60 })).status, 400);
  },
};
