import { NestFactory } from '@nestjs/core';
import { AppModule, checkApp } from './app.js';

void NestFactory.create(AppModule, { logger: ['error'] })
  .then(checkApp)
  .then(() => console.log('checked'));
