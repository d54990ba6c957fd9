// The guard against replicas that would all get the same worker ID.
import { hostname } from 'node:os';
import { SnowflakeError } from '../format/error.js';
import type { Environment } from '../options/environment.js';
import type { Settings } from '../options/settings.js';
import type { Log } from '../options/types.js';
import { isNameless } from './hostname.js';

/** Platforms that start identical replicas, by variables that each sets in a running app. */
const PLATFORMS = {
  // Those that run on top of another come before it.
  Vercel: ['VERCEL', 'VERCEL_REGION'],
  'App Engine': ['GAE_INSTANCE', 'GAE_SERVICE'],
  'AWS Lambda': ['AWS_LAMBDA_FUNCTION_NAME'],
  'Amazon ECS': ['ECS_CONTAINER_METADATA_URI_V4', 'ECS_CONTAINER_METADATA_URI'],
  'Cloud Run': ['K_SERVICE', 'CLOUD_RUN_JOB', 'CLOUD_RUN_WORKER_POOL'],
  'Azure Container Apps': ['CONTAINER_APP_NAME', 'CONTAINER_APP_JOB_NAME'],
  'Azure App Service': ['WEBSITE_INSTANCE_ID', 'WEBSITE_SITE_NAME'],
  'Alibaba Function Compute': ['FC_FUNCTION_NAME', 'FC_INSTANCE_ID'],
  'Tencent Serverless Cloud Function': ['SCF_FUNCTIONNAME', 'TENCENTCLOUD_RUNENV'],
  Heroku: ['DYNO'],
  'Fly.io': ['FLY_MACHINE_ID', 'FLY_ALLOC_ID', 'FLY_APP_NAME'],
  Railway: ['RAILWAY_REPLICA_ID'],
  Render: ['RENDER', 'RENDER_INSTANCE_ID'],
  'Cloud Foundry': ['CF_INSTANCE_GUID', 'CF_INSTANCE_INDEX', 'VCAP_APPLICATION'],
  Nomad: ['NOMAD_ALLOC_ID'],
};

/** A Deployment's pod ends in five random characters, which can all be digits. */
const STATEFUL_SET_POD = /-(0|[1-9]\d{0,3})$/;
/**
 * A hash without vowels, then five random characters. A CronJob's pod has its minute, such as
 * 29871234, in the hash's place. A long name is cut to 63 characters, and may lose the hash.
 */
const DEPLOYMENT_POD = /-(?![23]\d{7}-)[^aeiouy-]{6,10}-\w{5}$|^.{58}[^aeiouy-]{5}$/;

const USE_A_LEASE =
  'Set SNOWFLAKE_LEASE_URL to the URL of your Redis, PostgreSQL, MySQL or MongoDB';

/** What `NODE_ENV` says. Anything but `development` and `test` counts as production. */
export function modeOf(env: Environment): 'development' | 'test' | 'production' | undefined {
  const given = env('NODE_ENV');
  const mode = given && String(given.value).toLowerCase();
  return mode === undefined || mode === 'development' || mode === 'test' ? mode : 'production';
}

/** Refuses a worker ID that replicas would share, and warns of one that they might. */
export function guardAgainstReplicas(
  settings: Settings,
  env: Environment,
  log: Log,
  host = hostname(),
): void {
  const mode = modeOf(env);
  const risk = mode === 'test' ? undefined : riskOf(settings, env, host);
  if (!risk) return;
  if (risk.isRefused && mode !== 'development') {
    throw new SnowflakeError(
      'HOSTNAME_UNSAFE',
      `${USE_A_LEASE}, so that each replica leases its own worker ID. ${risk.text} If only one ` +
        'replica ever runs, even during a deploy, set SNOWFLAKE_WORKER_ID to a number instead. ' +
        'On your own computer, set NODE_ENV=development.',
    );
  }
  // In development too: an app's own configuration may fill that in where the platform sets nothing.
  log.warn(`${risk.text} ${USE_A_LEASE} to be safe.`);
}

function riskOf(
  { worker, layout }: Settings,
  env: Environment,
  host: string,
): { text: string; isRefused?: boolean } | undefined {
  if (worker.source === 'lease' || worker.source === 'ip') return undefined;
  const platform = replicaPlatform(env, host);

  if (worker.source !== 'hostname') {
    const isRange = worker.source === 'range';
    // Each pod of a StatefulSet may work out its own number, but seldom its own range.
    if (!platform && !(isRange && env('KUBERNETES_SERVICE_HOST'))) return undefined;
    const text =
      `On ${platform ?? 'Kubernetes'}, replicas with the same ${worker.origin} get the same ` +
      'worker ID, and repeat IDs.';
    return { text, isRefused: isRange && platform !== undefined };
  }
  if (platform && (worker.isFallback || isNameless(host))) {
    const text =
      `The worker ID comes from the hostname ('${host}'), which does not keep replicas apart ` +
      `on ${platform}.`;
    return { text, isRefused: worker.isFallback };
  }
  if (!worker.isFallback || modeOf(env) !== 'production') return undefined;
  const text =
    'No worker ID is set, so it comes from a hash. The odds that two unrelated hosts share one ' +
    `are 1 in ${layout.workers}. SNOWFLAKE_WORKER_ID=hostname accepts them.`;
  return { text };
}

/** The platform that may be running identical copies of this process, if it is a known one. */
function replicaPlatform(env: Environment, host: string): string | undefined {
  for (const [platform, variables] of Object.entries(PLATFORMS)) {
    if (variables.some((name) => env(name))) return platform;
  }
  const [pod] = host.split('.');
  if (!env('KUBERNETES_SERVICE_HOST') || STATEFUL_SET_POD.test(pod)) return undefined;
  // CI jobs and workspaces run in pods too, with no NODE_ENV.
  return modeOf(env) === 'production' || DEPLOYMENT_POD.test(pod) ? 'Kubernetes' : undefined;
}
