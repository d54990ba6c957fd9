import { hostname } from 'node:os';
import { SnowflakeError } from '../format/error.js';
import type { Log } from '../options/types.js';
import type { Environment, Settings } from '../options/settings.js';

/** Platforms that start replicas under random names, by the variables that each one sets. */
const NAMELESS_PLATFORMS = {
  'AWS Lambda': ['AWS_LAMBDA_FUNCTION_NAME'],
  'Amazon ECS': ['ECS_CONTAINER_METADATA_URI_V4', 'ECS_CONTAINER_METADATA_URI'],
  'Cloud Run': ['K_SERVICE', 'CLOUD_RUN_JOB', 'CLOUD_RUN_WORKER_POOL'],
};

/** A Deployment's pod ends in five random characters, which can all be digits. */
const STATEFUL_SET_POD = /^[^.]+-(0|[1-9]\d{0,3})(\.|$)/;

export function namelessPlatform(env: Environment, host: string): string | undefined {
  for (const [platform, variables] of Object.entries(NAMELESS_PLATFORMS)) {
    if (variables.some((name) => env(name))) return platform;
  }
  const nameless = env('KUBERNETES_SERVICE_HOST') && !STATEFUL_SET_POD.test(host);
  return nameless ? 'Kubernetes, outside a StatefulSet' : undefined;
}

/** In production, refuses the hostname fallback where it is known to be unsafe, and warns elsewhere. */
export function guardAgainstReplicas(settings: Settings, env: Environment, log: Log): void {
  const {
    worker,
    layout: { workers },
  } = settings;
  if (worker.source !== 'hostname' || !worker.isFallback) return;
  if (String(env('NODE_ENV')?.value).toLowerCase() !== 'production') return;
  const fixes =
    'Use a lease (workerId: redisLease(client), postgresLease(pool) or mysqlLease(pool)), give ' +
    'each replica its own SNOWFLAKE_WORKER_ID, or set SNOWFLAKE_WORKER_ID=hostname to accept the odds.';
  const platform = namelessPlatform(env, hostname());
  if (platform) {
    throw new SnowflakeError(
      'HOSTNAME_UNSAFE',
      `No worker ID is set. On ${platform}, replicas get random names ('${hostname()}' here), ` +
        `and any two would hash to one worker ID 1 time in ${workers}. ${fixes}`,
    );
  }
  log.warn(
    'No worker ID is set, so it comes from the hostname hash. ' +
      `Two unrelated hosts share one 1 time in ${workers}. ${fixes}`,
  );
}
