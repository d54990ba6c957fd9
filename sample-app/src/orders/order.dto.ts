import { ApiProperty, OmitType } from '@nestjs/swagger';
import { Type } from 'class-transformer';
import { ArrayMaxSize, ArrayNotEmpty, IsArray, IsInt, IsObject } from 'class-validator';
import { IsOptional, IsString, Matches, Max, Min, ValidateNested } from 'class-validator';
import { IsSnowflakeId, SnowflakeId } from 'nestjs-snowflake-id';
import { ApiSnowflakeProperty } from 'nestjs-snowflake-id/swagger';
import { IsCount, IsTime } from '../query.js';

export class LineItem {
  @SnowflakeId()
  id!: string;

  @ApiProperty({ example: 'TEA-250G' })
  @Matches(/^[^\p{Cc}\p{Cs}]{1,64}$/u, { message: 'sku must be 1 to 64 printable characters' })
  @Matches(/[^\s\p{Cf}]/u, { message: 'sku must not be blank' })
  @IsString()
  sku!: string;

  @ApiProperty({ type: 'integer', example: 2 })
  @Max(1_000_000)
  @Min(1)
  @IsInt()
  quantity!: number;
}

export class Order {
  @SnowflakeId()
  id!: string;

  @ApiProperty({ type: [LineItem] })
  @Type(() => LineItem)
  @ValidateNested({ each: true })
  @IsObject({ each: true })
  @ArrayMaxSize(1000)
  @ArrayNotEmpty()
  @IsArray()
  items!: LineItem[];
}

export class OrderQuery {
  @ApiSnowflakeProperty({ required: false, description: 'The last page’s nextCursor' })
  @IsOptional()
  @IsSnowflakeId()
  cursor?: string;

  @IsTime('first', 'The first day (2027-01-02, in UTC), or a time with a zone')
  from?: Date;

  @IsTime('last', 'The last day, which is included, or a time with a zone')
  to?: Date;

  @IsCount(100, 'Orders on a page; 20 by default')
  limit = 20;
}

export class OrderPage {
  @ApiProperty({ type: [Order] })
  orders!: Order[];

  @ApiSnowflakeProperty({ nullable: true, description: 'null on the last page' })
  nextCursor!: string | null;
}

class ReceiptItem extends OmitType(LineItem, ['id']) {}

/** An order as a customer may see it. One item's raw ID would give away the order's too. */
export class Receipt {
  @ApiProperty({ example: 'ord_Kl7qlft0JQVKUBNPjds6ej' })
  id!: string;

  @ApiProperty({ type: [ReceiptItem] })
  items!: ReceiptItem[];
}
