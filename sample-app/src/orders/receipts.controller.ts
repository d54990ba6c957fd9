import { type CanActivate, Controller, Get, Inject, Injectable, Param } from '@nestjs/common';
import { NotImplementedException, UseGuards } from '@nestjs/common';
import { ApiOkResponse, ApiOperation, ApiParam } from '@nestjs/swagger';
import { ParseSnowflakePipe, SnowflakeService } from 'nestjs-snowflake-id';
import { ApiSnowflakeParam } from 'nestjs-snowflake-id/swagger';
import { type Settings, settings } from '../settings.js';
import { Receipt } from './order.dto.js';
import { OrdersService } from './orders.service.js';

const PREFIX = 'ord';

@Injectable()
class NeedsKey implements CanActivate {
  constructor(@Inject(settings.KEY) private readonly config: Settings) {}

  canActivate(): boolean {
    if (this.config.publicIdKeys) return true;
    throw new NotImplementedException('Receipts are off. Set PUBLIC_ID_KEYS: see .env.example.');
  }
}

/** Public IDs, for links that leave the company. A real service also checks who is asking. */
@Controller()
@UseGuards(NeedsKey)
export class ReceiptsController {
  constructor(
    private readonly ids: SnowflakeService,
    private readonly orders: OrdersService,
  ) {}

  @Get('orders/:id/receipt')
  @ApiOperation({ summary: 'An order under its public ID, with no raw ID in it' })
  @ApiSnowflakeParam()
  @ApiOkResponse({ type: Receipt })
  async ofOrder(@Param('id', ParseSnowflakePipe) id: string): Promise<Receipt> {
    const { items } = await this.orders.get(id);
    return {
      id: this.ids.toPublicId(id, PREFIX),
      items: items.map(({ sku, quantity }) => ({ sku, quantity })),
    };
  }

  @Get('receipts/:token')
  @ApiOperation({ summary: 'The same receipt, found by its public ID' })
  @ApiParam({ name: 'token', description: 'The id of a receipt from the operation above' })
  @ApiOkResponse({ type: Receipt })
  byToken(
    @Param('token', ParseSnowflakePipe.with({ publicId: PREFIX })) id: string,
  ): Promise<Receipt> {
    return this.ofOrder(id);
  }
}
