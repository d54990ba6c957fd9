import { Injectable } from '@nestjs/common';
import { PrismaPg } from '@prisma/adapter-pg';
import { SnowflakeService } from 'nestjs-snowflake-id';
import { PrismaClient } from './generated/client.js';

@Injectable()
export class OrdersService {
  private readonly prisma = new PrismaClient({
    adapter: new PrismaPg({ connectionString: process.env.DATABASE_URL }),
  });

  constructor(private readonly ids: SnowflakeService) {}

  create(skus: string[]) {
    const items = skus.map((sku) => ({ id: this.ids.nextBigInt(), sku }));
    return this.prisma.order.create({
      data: { id: this.ids.nextBigInt(), items: { create: items } },
    });
  }

  find(id: string) {
    return this.prisma.order.findUnique({ where: { id: BigInt(id) }, include: { items: true } });
  }

  onApplicationShutdown() {
    return this.prisma.$disconnect();
  }
}
