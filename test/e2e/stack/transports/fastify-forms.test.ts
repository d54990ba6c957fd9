import multipart from '@fastify/multipart';
import { expect, test } from '@jest/globals';
import { Body, Controller, Post } from '@nestjs/common';
import { FRESH, Item } from '../../../support/dtos.js';
import { serve, strictPipe } from '../../../support/http.js';
import { WAYS } from './app.js';

test.each(WAYS)('%s stamps a multipart form on Fastify', async (_, Stamp) => {
  @Controller()
  class Items {
    @Post()
    @Stamp()
    create(@Body() item: Item) {
      return item;
    }
  }
  const prepare = (app) => app.register(multipart, { attachFieldsToBody: 'keyValues' });
  const { http } = await serve(Items, { platform: 'fastify', pipes: [strictPipe()], prepare });
  const { body } = await http.post('/').field({ id: '7', sku: 'a' });
  expect(body).toEqual({ id: FRESH, sku: 'a' });
});
