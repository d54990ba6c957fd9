// All that decides whether a claim is treated as a test's.
import type { GeneratorSettings } from '../../generator/generator.js';
import { processEnvironment, systemClock } from '../../options/environment.js';
import { modeOf } from '../platforms.js';

/** A runner's variable can leak into a deployment, so it counts only outside one. */
function isUnderTestRunner(): boolean {
  const { JEST_WORKER_ID = '', VITEST = '' } = process.env;
  const hasRunner = /^\d+$/.test(JEST_WORKER_ID) || /^(true|1)$/.test(VITEST);
  return hasRunner && modeOf(processEnvironment) !== 'production';
}

/**
 * Whether the time may be made up. Timestamps are then saved in memory only, where a fake date
 * cannot harm a later run.
 */
export function hasTestClock({ clock }: GeneratorSettings): boolean {
  return clock !== systemClock || isUnderTestRunner();
}

/** Parallel test workers all boot the app's one configured worker ID, so it is not locked. */
export function skipsLock({ worker }: GeneratorSettings): boolean {
  return worker.source !== 'hostname' && worker.source !== 'range' && isUnderTestRunner();
}
