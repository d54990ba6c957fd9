import { Controller, Get, Param, Post, Query } from '@nestjs/common';
import { ApiOperation } from '@nestjs/swagger';
import { ParseSnowflakePipe, SnowflakeService } from 'nestjs-snowflake-id';
import type { SnowflakeParts } from 'nestjs-snowflake-id';
import { ApiSnowflakeParam } from 'nestjs-snowflake-id/swagger';
import { IsCount } from './query.js';

class NewIdsQuery {
  @IsCount(10_000, 'How many IDs; 1 by default')
  count = 1;
}

@Controller('ids')
export class IdsController {
  constructor(private readonly ids: SnowflakeService) {}

  @Post()
  @ApiOperation({ summary: 'Make new IDs' })
  create(@Query() { count }: NewIdsQuery): { ids: string[] } {
    return { ids: this.ids.nextIds(count) };
  }

  @Get(':id')
  @ApiOperation({ summary: 'Split an ID into its fields' })
  @ApiSnowflakeParam()
  parse(@Param('id', ParseSnowflakePipe) id: string): SnowflakeParts {
    return this.ids.parse(id);
  }
}
