import { type INestApplication, Module } from '@nestjs/common';
import { SnowflakeModule } from 'nestjs-snowflake-id';
// Written at install, to list those under features/ that this app has the packages for.
import { features } from './features.js';

@Module({
  imports: [SnowflakeModule.forRoot(), ...features.flatMap(({ module }) => module?.imports ?? [])],
  controllers: features.flatMap(({ module }) => module?.controllers ?? []),
  providers: features.flatMap(({ module }) => module?.providers ?? []),
})
export class AppModule {}

export async function checkApp(app: INestApplication): Promise<void> {
  for (const feature of features) feature.setUp?.(app);
  await app.listen(0, '127.0.0.1');
  try {
    for (const feature of features) await feature.check(app);
  } finally {
    await app.close();
  }
}
