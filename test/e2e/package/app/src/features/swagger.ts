import { ok, strictEqual } from 'node:assert';
import { DocumentBuilder, SwaggerModule } from '@nestjs/swagger';
import { ApiSnowflakeProperty } from 'nestjs-snowflake-id/swagger';
import type { Feature } from '../feature.js';

class OrderView {
  @ApiSnowflakeProperty() id!: string;
}

export const feature: Feature = {
  check(app) {
    const options = { extraModels: [OrderView] };
    const document = SwaggerModule.createDocument(app, new DocumentBuilder().build(), options);
    const { schemas } = JSON.parse(JSON.stringify(document.components));
    strictEqual(schemas.OrderDto.properties.id.readOnly, true);
    ok(schemas.OrderView.properties.id.pattern);
  },
};
