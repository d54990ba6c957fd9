import { Logger } from '@nestjs/common';
import { NestFactory } from '@nestjs/core';
import type { NestExpressApplication } from '@nestjs/platform-express';
import { AppModule } from './app.module.js';
import { servePages } from './pages.js';
import { type Settings, settings } from './settings.js';

const app = await NestFactory.create<NestExpressApplication>(AppModule);
servePages(app);
// Gives the worker ID back on SIGTERM, so that it does not stay taken until the lease expires.
app.enableShutdownHooks();
await app.listen(app.get<Settings>(settings.KEY).port, '127.0.0.1');

const url = await app.getUrl();
new Logger('App').log(`Listening at ${url} (API docs at ${url}/docs)`);
