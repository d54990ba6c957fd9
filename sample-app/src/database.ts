import { PGlite } from '@electric-sql/pglite';
import { Inject, Injectable, Logger, Module, type OnApplicationShutdown } from '@nestjs/common';
import pg from 'pg';
import { type Settings, settings } from './settings.js';

/** What pg and PGlite have in common. */
interface Client {
  query(text: string, values: unknown[]): Promise<{ rows: unknown[] }>;
}

/** PostgreSQL: the server at `DATABASE_URL`, or else one embedded in this process. */
@Injectable()
export class Database implements OnApplicationShutdown {
  private readonly client: Client;
  private readonly close: () => Promise<void>;

  constructor(@Inject(settings.KEY) { databaseUrl }: Settings) {
    const logger = new Logger(Database.name);
    if (databaseUrl) {
      const pool = new pg.Pool({ connectionString: databaseUrl, connectionTimeoutMillis: 5000 });
      // Unheard, an idle connection that breaks would end the process.
      pool.on('error', (error) => logger.warn(`Lost a connection: ${error.message}`));
      this.client = pool;
      this.close = () => pool.end();
    } else {
      logger.log('Orders are kept in memory until the app stops. Set DATABASE_URL to store them.');
      const embedded = new PGlite();
      this.client = embedded;
      this.close = () => embedded.close();
    }
  }

  async query<Row>(text: string, values: unknown[] = []): Promise<Row[]> {
    return (await this.client.query(text, values)).rows as Row[];
  }

  onApplicationShutdown(): Promise<void> {
    return this.close();
  }
}

@Module({ providers: [Database], exports: [Database] })
export class DatabaseModule {}
