/* eslint-disable @typescript-eslint/no-unused-vars -- some handlers are there for their parameters */
import { expect, test } from '@jest/globals';
import { Body, Controller, Get, Param, Post, Query } from '@nestjs/common';
import {
  ApiParam,
  ApiProperty,
  ApiPropertyOptional,
  OmitType,
  SwaggerModule,
} from '@nestjs/swagger';
import { IsOptional } from 'class-validator';
import {
  IsSnowflakeId,
  ParseSnowflakePipe,
  SnowflakeId,
  snowflakeIdSchema,
} from '../../lib/index.js';
import { ApiSnowflakeParam, ApiSnowflakeProperty } from '../../lib/integrations/swagger.js';
import { serve } from '../support/http.js';

class Order {
  @SnowflakeId({ twin: 'id_str' }) id!: bigint;
  @ApiProperty({ description: 'above' }) @SnowflakeId() above!: bigint;
  @SnowflakeId() @ApiProperty({ description: 'below' }) below!: bigint;
  @SnowflakeId() token!: string;
  @ApiPropertyOptional() @IsSnowflakeId() customerId?: string;
  @IsSnowflakeId({ each: true }) tagIds!: string[];
  @ApiSnowflakeProperty() shopId!: bigint;
  @ApiSnowflakeProperty({ isArray: true }) shelfIds!: string[];
}
class Draft extends OmitType(Order, ['token']) {}

@Controller()
class Orders {
  @Post()
  create(@Body() order: Order) {
    return order;
  }

  @Post('draft')
  draft(@Body() draft: Draft) {
    return draft;
  }

  @Get('plain/:id')
  @ApiSnowflakeParam()
  find(@Param('id') id: string) {
    return id;
  }

  @Get('schema/:id')
  bySchema(@Param('id', { schema: snowflakeIdSchema() }) id: string) {
    return id;
  }
}

test('OpenAPI shows IDs as strings with a pattern, and stamped ones as read-only', async () => {
  const { app, ids } = await serve(Orders);
  const info = { title: 'Orders', version: '1' };
  const { components, paths } = SwaggerModule.createDocument(app, { openapi: '3.0.0', info });
  const { properties, required } = components.schemas.Order;
  const id = { type: 'string', pattern: properties.id.pattern };
  const stamped = { ...id, readOnly: true };

  expect(properties).toMatchObject({
    id: stamped,
    id_str: stamped,
    above: { ...stamped, description: 'above' },
    below: { ...stamped, description: 'below' },
    customerId: id,
    tagIds: { type: 'array', items: id },
    shopId: id,
    shelfIds: { type: 'array', items: id },
  });
  expect(properties.customerId.readOnly).toBeUndefined();
  expect(required).not.toContain('customerId');
  expect(components.schemas.Draft.properties.id).toMatchObject(stamped);
  for (const path of ['/plain/{id}', '/schema/{id}']) {
    expect(paths[path].get.parameters).toMatchObject([{ name: 'id', in: 'path', schema: id }]);
  }
  const matches = (text) => new RegExp(id.pattern).test(text);
  expect([ids.nextId(), '0', '01', '1e3', ''].map(matches)).toEqual([
    true,
    true,
    false,
    false,
    false,
  ]);
});

test('a bigint parameter is a string, and an optional ID has no value to prefill', async () => {
  class Page {
    @ApiPropertyOptional() @IsOptional() @IsSnowflakeId() cursor?: string;
    @ApiSnowflakeProperty({ required: false }) shopId?: string;
  }
  @Controller()
  class Lookups {
    @Get('list')
    list(@Query() _page: Page) {}

    @Get('one/:id')
    one(
      @Param('id', ParseSnowflakePipe) _id: bigint,
      @Query('of', new ParseSnowflakePipe()) _of: bigint,
    ) {}

    @Get('described/:id')
    @ApiParam({ name: 'id', description: 'The order' })
    described(@Param('id', ParseSnowflakePipe.with({})) _id: bigint) {}
  }
  const { app } = await serve(Lookups);
  const info = { title: 'Orders', version: '1' };
  const { paths } = SwaggerModule.createDocument(app, { openapi: '3.0.0', info });
  const parametersOf = (path) => paths[path].get.parameters;
  const string = { required: true, schema: { type: 'string' } };

  expect(parametersOf('/list').map(({ name }) => name)).toEqual(['cursor', 'shopId']);
  expect(JSON.stringify(parametersOf('/list'))).not.toMatch(/example|default/);
  expect(parametersOf('/one/{id}')).toEqual([
    { name: 'id', in: 'path', ...string },
    { name: 'of', in: 'query', ...string },
  ]);
  expect(parametersOf('/described/{id}')).toEqual([
    { name: 'id', in: 'path', description: 'The order', ...string },
  ]);
});
