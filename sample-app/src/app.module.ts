import { Module, ValidationPipe } from '@nestjs/common';
import { ConfigModule } from '@nestjs/config';
import { APP_PIPE } from '@nestjs/core';
import { SnowflakeModule, type SnowflakeOptions } from 'nestjs-snowflake-id';
import { HealthController } from './health.controller.js';
import { IdsController } from './ids.controller.js';
import { OrdersModule } from './orders/orders.module.js';
import { type Settings, settings } from './settings.js';

@Module({
  imports: [
    ConfigModule.forRoot({ isGlobal: true, load: [settings] }),
    SnowflakeModule.forRootAsync({
      inject: [settings.KEY],
      useFactory: ({ leaseUrl, workerId, publicIdKeys }: Settings): SnowflakeOptions => ({
        leaseUrl,
        workerId,
        publicId: publicIdKeys && { keys: publicIdKeys },
      }),
    }),
    OrdersModule,
  ],
  controllers: [IdsController, HealthController],
  providers: [
    {
      provide: APP_PIPE,
      useValue: new ValidationPipe({
        whitelist: true,
        forbidNonWhitelisted: true,
        transform: true,
        // Decorators run from the bottom up, so each field's type check is written last.
        stopAtFirstError: true,
      }),
    },
  ],
})
export class AppModule {}
