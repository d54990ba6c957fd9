import { Module } from '@nestjs/common';
import { TypeOrmModule } from '@nestjs/typeorm';
import { SnowflakeModule } from 'nestjs-snowflake-id';
import {
  SnowflakeColumn,
  SnowflakePrimaryColumn,
  SnowflakeSubscriber,
} from 'nestjs-snowflake-id/typeorm';
import { Entity } from 'typeorm';

@Entity('orders')
export class Order {
  @SnowflakePrimaryColumn() id!: string;
  @SnowflakeColumn() customerId!: string;
}

@Module({
  imports: [
    SnowflakeModule.forRoot(),
    TypeOrmModule.forRoot({
      type: 'postgres',
      url: process.env.DATABASE_URL,
      entities: [Order],
      subscribers: [SnowflakeSubscriber],
    }),
  ],
})
export class AppModule {}
