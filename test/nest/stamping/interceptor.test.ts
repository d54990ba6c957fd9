import { describe, expect, jest, test } from '@jest/globals';
import {
  All,
  Body,
  Controller,
  createParamDecorator,
  Patch,
  Post,
  Query,
  Req,
} from '@nestjs/common';
import { Scope, UseInterceptors, UsePipes, ValidationPipe } from '@nestjs/common';
import { APP_INTERCEPTOR } from '@nestjs/core';
import { FileInterceptor } from '@nestjs/platform-express';
import { Type } from 'class-transformer';
import { validate, ValidateNested } from 'class-validator';
import { tap } from 'rxjs';
import { PartialType } from '@nestjs/swagger';
import {
  KeepIds,
  SnowflakeId,
  SnowflakeInterceptor,
  SnowflakeService,
  StampIds,
} from '../../../lib/index.js';
import { FRESH, Item, Order, SENT, STAMPED } from '../../support/dtos.js';
import { PLATFORMS, serve, strictPipe } from '../../support/http.js';

const GLOBAL = [{ provide: APP_INTERCEPTOR, useClass: SnowflakeInterceptor }];
const CurrentUser = createParamDecorator(() => ({ id: 'user', sku: 'u' }));

class OrderUpdate extends PartialType(Order) {}
class Ticket {
  @SnowflakeId() id!: string;
}

@Controller()
class Orders {
  @Post('method')
  @UseInterceptors(SnowflakeInterceptor)
  method(@Body() order: Order) {
    return order;
  }

  @Post('stamp-ids')
  @StampIds()
  stampIds(@Body() order: Order) {
    return order;
  }

  @All('bare')
  bare(@Body() order: Order) {
    return order;
  }

  @Patch('update')
  update(@Body() update: OrderUpdate) {
    return update;
  }

  @Post('ticket')
  ticket(@Body() ticket: Ticket) {
    return ticket ?? 'none';
  }

  @Post('others')
  others(@Body('order') order: Order, @CurrentUser() user: Item, @Query() query: Item, @Req() req) {
    return { order, user, query, id: req.body.id };
  }

  @Post('form')
  @UseInterceptors(FileInterceptor('file'))
  form(@Body() order: Order) {
    return order;
  }

  @Post('text')
  text(@Body('order', { transform: (text) => JSON.parse(text) }) order: Order) {
    return order;
  }
}

const PIPES = {
  'no pipe': () => [],
  'a default pipe': () => [new ValidationPipe()],
  'a strict pipe': () => [strictPipe()],
  'two strict pipes': () => [strictPipe(), strictPipe()],
  'implicit conversion': () => [
    strictPipe({ transformOptions: { enableImplicitConversion: true } }),
  ],
};

describe.each(PLATFORMS)('on %s', (platform) => {
  test.each(Object.keys(PIPES))('stamps a DTO and its items under %s', async (name) => {
    const { http } = await serve(Orders, { platform, pipes: PIPES[name]() });
    const { body } = await http.post('/method').send(SENT).expect(201);
    expect(body).toEqual(STAMPED);
    expect(new Set([body.id, ...body.items.map(({ id }) => id)]).size).toBe(3);
  });

  test('one handler for every method gets the row of each call, when calls overlap', async () => {
    const waiting = [];
    const hold = (value) =>
      new Promise((resolve) => {
        if (waiting.push(() => resolve({ ...value })) === 4) waiting.reverse().map((go) => go());
      });
    const { http } = await serve(Orders, {
      platform,
      providers: GLOBAL,
      pipes: [{ transform: hold }],
    });
    const replies = await Promise.all(
      ['post', 'put', 'post', 'patch'].map((method) => http[method]('/bare').send({ id: '7' })),
    );
    expect(replies.map(({ body }) => body)).toEqual([{ id: FRESH }, {}, { id: FRESH }, {}]);
  });

  test.each(Object.keys(PIPES))(
    'an audit log finds the IDs in req.body, under %s',
    async (name) => {
      let logged;
      const audit = {
        intercept: (context, next) =>
          next.handle().pipe(tap(() => (logged = context.switchToHttp().getRequest().body))),
      };
      const prepare = (app) => app.useGlobalInterceptors(audit);
      const { http } = await serve(Orders, { platform, prepare, pipes: PIPES[name]() });
      const { body } = await http.post('/method').send(SENT);
      expect([body, logged]).toEqual([STAMPED, body]);
    },
  );

  test('a missing or malformed body gets the answer that it gets with no interceptor', async () => {
    const plain = await serve(Orders, { platform, pipes: [strictPipe()] });
    const stamped = await serve(Orders, { platform, pipes: [strictPipe()], providers: GLOBAL });
    const bodies = [undefined, '{', 'null', '7', '"x"', '[]', '{"note":"n","items":[null,7,"x"]}'];
    for (const body of bodies) {
      const send = ({ http }) => http.post('/bare').type('json').send(body).expect(400);
      expect((await send(stamped)).body).toEqual((await send(plain)).body);
    }
  });
});

test('works on a controller, a request-scoped one too', async () => {
  @Controller({ scope: Scope.REQUEST })
  @UseInterceptors(SnowflakeInterceptor)
  class Scoped extends Orders {}
  const { http } = await serve(Scoped, { pipes: [strictPipe()] });
  expect((await http.post('/bare').send(SENT)).body).toEqual(STAMPED);
});

test.each([
  ['app.get', (app) => app.get(SnowflakeInterceptor)],
  ['new', (app) => new SnowflakeInterceptor(app.get(SnowflakeService))],
  ['new with no argument', () => new SnowflakeInterceptor()],
])('useGlobalInterceptors takes one from %s', async (_, make) => {
  const { http } = await serve(Orders, { prepare: (app) => app.useGlobalInterceptors(make(app)) });
  expect((await http.post('/bare').send(SENT)).body).toEqual(STAMPED);
});

test.each(['/method', '/stamp-ids'])('%s works under every mix of pipe options', async (path) => {
  for (let mix = 0; mix < 8; mix++) {
    const [whitelist, forbidNonWhitelisted, transform] = [mix & 1, mix & 2, mix & 4].map(Boolean);
    const pipes = [new ValidationPipe({ whitelist, forbidNonWhitelisted, transform })];
    const { http } = await serve(Orders, { pipes });
    expect((await http.post(path).send(SENT)).body).toEqual(STAMPED);
  }
});

test('bound twice, it stamps once', async () => {
  const { http, ids } = await serve(Orders, { providers: GLOBAL });
  const before = ids.status().issued;
  await http.post('/method').send(SENT).expect(201);
  expect(ids.status().issued - before).toBe(3);
});

describe('where nothing stamps', () => {
  test.each([{}, { whitelist: true }, { groups: ['other'] }])(
    "a ValidationPipe with %j refuses a client's ID",
    async (options) => {
      const { http } = await serve(Orders, { pipes: [new ValidationPipe(options)] });
      const { body } = await http.post('/bare').send({ id: '7', note: 'n' }).expect(400);
      expect(body.message).toEqual(['id is set by the server and must be left out']);
      await http.patch('/update').send({ id: '7' }).expect(400);
      await http.post('/bare').send({ note: 'n' }).expect(200, { note: 'n' });
    },
  );

  test('it refuses a nested ID and one that was stamped, and drops a null', async () => {
    const { http } = await serve(Orders, { pipes: [strictPipe()] });
    const { body } = await http.post('/method').send({ note: 'n' });
    await http.post('/bare').send(body).expect(400);
    await http.patch('/update').send({ items: SENT.items }).expect(400);
    await http.patch('/update').send({ id: null, note: 'm' }).expect(200, { note: 'm' });
  });
});

test('touches no other argument', async () => {
  const { http } = await serve(Orders, { providers: GLOBAL });
  const { body } = await http.post('/others?id=5').send({ order: SENT, id: '6' });
  expect(body).toEqual({
    order: STAMPED,
    user: { id: 'user', sku: 'u' },
    query: { id: '5' },
    id: '6',
  });
});

test('a DTO that a ValidationPipe makes of a missing body has its ID', async () => {
  const validated = await serve(Orders, { providers: GLOBAL, pipes: [strictPipe()] });
  expect((await validated.http.post('/ticket')).body).toEqual({ id: FRESH });
  // Express 4 would make an empty object of it.
  const plain = await serve(Orders, { providers: GLOBAL, platform: 'fastify' });
  await plain.http.post('/ticket').expect(201, 'none');
});

test.each(['no pipe', 'a strict pipe'])('stamps a form parsed after it, under %s', async (name) => {
  const post = ({ http }) =>
    http
      .post('/form')
      .field({
        id: '7',
        note: 'n',
        'items[0][id]': '8',
        'items[0][sku]': 'a',
        'items[1][sku]': 'b',
      })
      .attach('file', Buffer.from('text'), 'a.txt');
  const stamped = await serve(Orders, { providers: GLOBAL, pipes: PIPES[name]() });
  expect((await post(stamped)).body).toEqual(STAMPED);
  // The same controller in an app that has no interceptor.
  await post(await serve(Orders)).expect(400);
});

test('applies the table to a DTO that a pipe parses from text', async () => {
  const post = ({ http }) => http.post('/text').send({ order: JSON.stringify(SENT) });
  expect((await post(await serve(Orders, { providers: GLOBAL }))).body).toEqual(STAMPED);
  await post(await serve(Orders)).expect(400);
});

test('a subclass counts, and one that skips a call leaves it unstamped', async () => {
  class Sometimes extends SnowflakeInterceptor {
    intercept(context, next) {
      const isOff = context.switchToHttp().getRequest().headers['x-off'];
      return isOff ? next.handle() : super.intercept(context, next);
    }
  }
  const { http } = await serve(Orders, {
    prepare: (app) => app.useGlobalInterceptors(new Sometimes()),
  });
  expect((await http.post('/bare').send(SENT)).body).toEqual(STAMPED);
  await http.post('/bare').set('x-off', '1').send(SENT).expect(400);
});

test('sibling controllers that inherit one handler each get their own row', async () => {
  class Base {
    @Post('fixed')
    fixed() {
      return 'fixed';
    }

    @Post(':name')
    create(@Body() order: Order) {
      return order;
    }
  }
  @Controller('new')
  @UseInterceptors(SnowflakeInterceptor)
  class Stamps extends Base {}
  @Controller('kept')
  @KeepIds()
  class Keeps extends Base {}
  @Controller('none')
  class Refuses extends Base {}
  const { http } = await serve([Stamps, Keeps, Refuses]);
  expect((await http.post('/new/x').send(SENT)).body).toEqual(STAMPED);
  await http.post('/kept/x').send(SENT).expect(201, SENT);
  await http.post('/none/x').send(SENT).expect(400);
  await http.post('/new/fixed').expect(201, 'fixed');
});

test('the handler gets only its own arguments, and a direct call stamps nothing', async () => {
  @Controller()
  class Counts {
    @Post()
    @StampIds()
    @UsePipes({ transform: (order) => ({ note: order.note.trim() }) })
    create(@Body() order: Order, ...rest) {
      return { order, rest };
    }
  }
  const { app, http } = await serve(Counts);
  const { body } = await http.post('/').send({ note: ' n ' });
  expect(body).toEqual({ order: { id: FRESH, note: 'n' }, rest: [] });
  expect(app.get(Counts).create({ id: '7' })).toEqual({ order: { id: '7' }, rest: [] });
  expect(Counts.prototype.create.name).toBe('create');
});

test('an object that a handler takes twice gets one ID', async () => {
  class Gifted {
    @ValidateNested() @Type(() => Item) gift!: Item;
  }
  @Controller()
  class Twice {
    @Post()
    @StampIds()
    async create(@Body() whole: Gifted, @Body('gift') gift: Item) {
      return [whole.gift.id, gift.id, await validate(whole)];
    }
  }
  const { http } = await serve(Twice, { pipes: [strictPipe()] });
  const { body } = await http.post('/').send({ gift: { sku: 'a' } });
  expect(body).toEqual([FRESH, body[0], []]);
});

describe('the generator', () => {
  test('is that of the request’s own app', async () => {
    const apps = [await serve(Orders), await serve(Orders, { options: { workerId: 2 } })];
    for (const { http, ids } of apps) {
      const { body } = await http.post('/method').send(SENT);
      expect(ids.parse(body.id).workerId).toBe(ids.workerId);
    }
  });

  test.each([{ nextId: () => '1' }, { nextIdAsync: async () => '1' }])(
    'can be a fake: %p',
    async (override) => {
      const { http } = await serve(Orders, { override, pipes: [strictPipe()] });
      await http.post('/method').send({ note: 'n' }).expect(201, { id: '1', note: 'n' });
    },
  );

  test('can be spied on', async () => {
    const { http, ids } = await serve(Orders);
    jest.spyOn(ids, 'nextId').mockReturnValue('2');
    await http.post('/method').send({ note: 'n' }).expect(201, { id: '2', note: 'n' });
  });
});
