import { describe, expect, test } from '@jest/globals';
import { Catch, Controller, Get, HttpException, Post, Scope, UseFilters } from '@nestjs/common';
import { APP_FILTER, BaseExceptionFilter } from '@nestjs/core';
import { SnowflakeError, SnowflakeService, StampIds } from '../../../lib/index.js';
import { Order } from '../../support/dtos.js';
import { echo } from '../../support/echo.js';
import { PLATFORMS, serve } from '../../support/http.js';

function filterFor(...types) {
  @Catch(...types)
  class Teapot {
    catch(error, host) {
      host.switchToHttp().getResponse().status(418).send(error.name);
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

const [RAW, MAPPED] = ['SnowflakeError', 'ServiceUnavailableException'];

describe.each([
  ['useGlobalFilters', true, (It) => [{ prepare: (app) => app.useGlobalFilters(new It()) }]],
  ['APP_FILTER', true, (useClass) => [{ providers: [{ provide: APP_FILTER, useClass }] }]],
  [
    'a scoped APP_FILTER',
    false,
    (useClass) => [{ providers: [{ provide: APP_FILTER, useClass, scope: Scope.REQUEST }] }],
  ],
  ['@UseFilters()', false, (Filter) => [{}, [UseFilters(Filter)]]],
])('a filter bound with %s', (_, getsThe503, bind) => {
  test.each([
    ['everything', [], getsThe503 ? MAPPED : RAW],
    ['SnowflakeError', [SnowflakeError], RAW],
    ['HttpException', [HttpException], getsThe503 ? MAPPED : 503],
    ['other errors', [TypeError], 503],
  ])('that catches %s', async (_, types, outcome) => {
    const http = await startBroken(...bind(filterFor(...types)));
    const { status, text } = await http.get('/next');
    expect(status === 418 ? text : status).toBe(outcome);
  });
});

describe.each(PLATFORMS)('on %s, a global filter that catches everything', (platform) => {
  test.each([
    ['APP_FILTER', (useClass) => ({ providers: [{ provide: APP_FILTER, useClass }] })],
    ['new', (All) => ({ prepare: (app) => app.useGlobalFilters(new All(app.getHttpAdapter())) })],
  ])('gets the 503 of a stamped route, when bound with %s', async (_, bind) => {
    const caught = [];
    @Catch()
    class All extends BaseExceptionFilter {
      catch(error, host) {
        caught.push(error.cause.code);
        super.catch(error, host);
      }
    }
    const http = await startBroken({ platform, ...bind(All) });
    const { body } = await http.post('/').send({}).expect(503);
    await http.get('/next').expect(503, body);
    expect(caught).toEqual(['CLOCK_INVALID', 'CLOCK_INVALID']);
  });
});
