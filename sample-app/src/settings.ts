import { type ConfigType, registerAs } from '@nestjs/config';
import { randomBytes } from 'node:crypto';

/** The app's own variables. `SnowflakeModule` reads the `SNOWFLAKE_` ones itself. */
export const settings = registerAs('app', () => {
  const port = variable('PORT') ?? '3000';
  if (!/^\d+$/.test(port) || Number(port) > 65_535) {
    throw new Error(`Invalid PORT: '${port}'. Use a whole number from 0 to 65535.`);
  }
  const databaseUrl = variable('DATABASE_URL');
  if (databaseUrl && !/^postgres(ql)?:\/\//i.test(databaseUrl)) {
    throw new Error('Invalid DATABASE_URL. Use postgres://user:password@host:port/database.');
  }

  // Replicas that share a database must not share a worker ID, so they lease one there by default.
  const leaseUrl = variable('SNOWFLAKE_LEASE_URL') ? undefined : databaseUrl;
  // Orders in memory never meet another replica's, so the hostname hash is safe on any platform.
  const isAlone =
    !databaseUrl && !variable('SNOWFLAKE_LEASE_URL') && !variable('SNOWFLAKE_WORKER_ID');
  const workerId = isAlone ? ('hostname' as const) : undefined;

  // Orders in memory end with the process, so their key may too. Stored orders need a key that
  // every replica and every restart shares, and one that was made up here would break their links.
  const throwawayKeys = databaseUrl ? undefined : [randomBytes(32).toString('hex')];
  const publicIdKeys = variable('PUBLIC_ID_KEYS')?.match(/[^\s,]+/g) ?? throwawayKeys;
  return { port: Number(port), databaseUrl, leaseUrl, workerId, publicIdKeys };
});

export type Settings = ConfigType<typeof settings>;

/** A blank variable counts as unset. */
function variable(name: string): string | undefined {
  return process.env[name]?.trim() || undefined;
}
