import type { Claim } from '../generator/claim.js';
import { iso } from '../format/instant.js';
import { claimOnHost } from './host/search.js';
import type { Log, SnowflakeOptions } from '../options/types.js';
import { guardAgainstReplicas } from './platforms.js';
import { type Environment } from '../options/environment.js';
import { readSettings, type Settings } from '../options/settings.js';

const YEAR_MS = 365 * 86_400_000;

/**
 * Checks the options and claims a worker ID: all that a generator is made from.
 * @param isNamed Whether the generator has a name, and so is not its app's default one.
 */
export async function boot(
  options: SnowflakeOptions,
  env: Environment,
  log: Log,
  isNamed = false,
): Promise<[Settings, Claim]> {
  const settings = await readSettings(options, env, isNamed);
  const { worker, layout } = settings;
  guardAgainstReplicas(settings, env, log);
  const claim =
    worker.source === 'lease'
      ? await worker.lease.claim(settings, log)
      : await claimOnHost(settings, worker.pool, log);

  const datacenter = layout.datacenterBits > 0 ? `, datacenter ${settings.datacenterId}` : '';
  const lastDate = iso(layout.lastMs).split('T')[0];
  log.log(
    `Worker ID ${claim.workerId()} from ${claim.origin ?? worker.origin}${datacenter}; ` +
      `layout ${layout.name}, last date ${lastDate}`,
  );
  if (layout.lastMs - settings.clock() < YEAR_MS) {
    log.warn(`Layout ${layout.name} runs out on ${lastDate}. Move to one with more timestampBits.`);
  }
  return [settings, claim];
}
