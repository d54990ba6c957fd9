import { afterEach } from '@jest/globals';
import { ExpressAdapter } from '@nestjs/platform-express';
import { FastifyAdapter } from '@nestjs/platform-fastify';
import { ValidationPipe } from '@nestjs/common';
import { Test } from '@nestjs/testing';
import request from 'supertest';
import { SnowflakeModule, SnowflakeService } from '../../lib/index.js';

export const PLATFORMS = ['express', 'fastify'];

export const strictPipe = (options = {}) =>
  new ValidationPipe({ whitelist: true, forbidNonWhitelisted: true, transform: true, ...options });

const open = [];
afterEach(() => Promise.all(open.splice(0).map((app) => app.close())));

/** Serves a controller, or several, on loopback until the test ends. */
export async function serve(controller, setup = {}) {
  const { platform, options, imports = [], providers, pipes = [], override, prepare } = setup;
  const builder = Test.createTestingModule({
    imports: [SnowflakeModule.forRoot({ workerId: 1, ...options }), ...imports],
    controllers: [controller].flat(),
    providers,
  });
  if (override) builder.overrideProvider(SnowflakeService).useValue(override);
  const module = await builder.compile();
  const adapter = platform === 'fastify' ? new FastifyAdapter() : new ExpressAdapter();
  const app = module.createNestApplication(adapter, { logger: false });
  open.push(app);
  app.useGlobalPipes(...pipes);
  await prepare?.(app);
  await app.listen(0, '127.0.0.1');
  return { app, http: request(await app.getUrl()), ids: app.get(SnowflakeService) };
}
