import { describe, expect, test } from '@jest/globals';
import { Catch, Controller, Get, HttpException, Post, Scope, UseFilters } from '@nestjs/common';
import { APP_FILTER } from '@nestjs/core';
import { SnowflakeError, SnowflakeService, StampIds } from '../../../lib/index.js';
import { Order } from '../../support/dtos.js';
import { echo } from '../../support/echo.js';
import { PLATFORMS, serve } from '../../support/http.js';

function filterFor(...types) {
  @Catch(...types)
  class Teapot {
    catch(error, host) {
      host.switchToHttp().getResponse().status(418).send(error.code);
    }
  }
  return Teapot;
}

async function startBroken(setup = {}, onClass = []) {
  @Controller()
  class Plain {
    constructor(private readonly ids: SnowflakeService) {}

    @Get('next')
    next() {
      return this.ids.nextId();
    }

    @Get('parse')
    parse() {
      return this.ids.parse('x');
    }
  }
  for (const decorate of onClass) decorate(Plain);
  const stamped = echo({ type: Order, decorators: [Post(), StampIds()] });
  let clock = Date.now;
  const { http } = await serve([Plain, stamped], { options: { clock: () => clock() }, ...setup });
  clock = () => NaN;
  return http;
}

test.each(PLATFORMS)(
  'on %s, a plain nextId() gives the 503 of a stamped route',
  async (platform) => {
    const http = await startBroken({ platform });
    const { body } = await http.post('/').send({}).expect(503);
    expect(body.message).toBe('No ID can be issued now (CLOCK_INVALID). Try again later.');
    await http.get('/next').expect(503, body);
    await http.get('/parse').expect(500);
  },
);

describe.each([
  ['useGlobalFilters', (Filter) => [{ prepare: (app) => app.useGlobalFilters(new Filter()) }]],
  ['APP_FILTER', (useClass) => [{ providers: [{ provide: APP_FILTER, useClass }] }]],
  [
    'a scoped APP_FILTER',
    (useClass) => [{ providers: [{ provide: APP_FILTER, useClass, scope: Scope.REQUEST }] }],
  ],
  ['@UseFilters()', (Filter) => [{}, [UseFilters(Filter)]]],
])('a filter bound with %s', (_, bind) => {
  test.each([
    ['everything', [], 418],
    ['SnowflakeError', [SnowflakeError], 418],
    ['other errors', [HttpException], 503],
  ])('that catches %s', async (_, types, status) => {
    const http = await startBroken(...bind(filterFor(...types)));
    await http.get('/next').expect(status);
  });
});
