import { customType, pgTable, text } from 'drizzle-orm/pg-core';
import { nextSnowflakeId } from 'nestjs-snowflake-id';

const snowflake = customType<{ data: string; driverData: string | number }>({
  dataType: () => 'bigint',
  fromDriver(value) {
    if (typeof value === 'string' || Number.isSafeInteger(value)) return String(value);
    throw new Error(`The ID ${value} was rounded on its way from the database.`);
  },
});

export const orders = pgTable('orders', {
  id: snowflake().primaryKey().$defaultFn(nextSnowflakeId),
  sku: text().notNull(),
});

export const items = pgTable('items', {
  id: snowflake().primaryKey().$defaultFn(nextSnowflakeId),
  orderId: snowflake('order_id').references(() => orders.id),
});
