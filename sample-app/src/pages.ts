import type { NestExpressApplication } from '@nestjs/platform-express';
import { DocumentBuilder, SwaggerModule } from '@nestjs/swagger';
import { fileURLToPath } from 'node:url';

/** The ID inspector at `/`, and Swagger UI at `/docs`. */
export function servePages(app: NestExpressApplication): void {
  app.useStaticAssets(fileURLToPath(new URL('../public', import.meta.url)));
  // The page has no bundler, so it imports the library's own files. See its import map.
  const library = new URL('.', import.meta.resolve('nestjs-snowflake-id/browser'));
  app.useStaticAssets(fileURLToPath(library), { prefix: '/library' });
  const about = new DocumentBuilder()
    .setTitle('Orders')
    .setDescription('A small order service with Snowflake IDs as its keys.')
    .build();
  SwaggerModule.setup('docs', app, () => SwaggerModule.createDocument(app, about));
}
