// What a process remembers. The ESM and CommonJS copies of the library share it.
import { createHash } from 'node:crypto';
import type { GeneratorSettings } from '../../generator/generator.js';
import { systemClock } from '../../options/environment.js';
import { processState } from '../../process-state.js';
import type { HostClaim } from './claim.js';
import type { HostLock } from './host-lock.js';
import type { Timestamp } from './saved-timestamp.js';

/** The history of one worker ID, for one layout signature and one clock. */
interface History {
  /** The latest claim. A boot may join it, or in a test reopen it. */
  claim?: HostClaim;
  timestamp?: Timestamp;
}

export const hostState = processState('host-claims', () => ({
  histories: new WeakMap<object, Map<string, History>>(),
  /** The locks that are in use, and those that wait for the clock to pass a tail. */
  locks: new Set<HostLock>(),
  /** Boots search one at a time, so that each sees what the one before it took. */
  lastSearch: Promise.resolve<unknown>(undefined),
}));

/** Every release uses these names, so that old and new processes on one host find each other. */
export function namesOf(
  { namespace, layout, datacenterId }: GeneratorSettings,
  workerId: number,
): { lock: string; file: string } {
  const digest = createHash('sha256').update(namespace).digest('hex');
  const lock = `snowflake-id-${digest.slice(0, 32)}-${layout.nodeOf(datacenterId, workerId)}`;
  return { lock, file: `${lock}-${layout.signature}` };
}

export function historyOf(settings: GeneratorSettings, workerId: number): History {
  // Each copy of the library has its own function for the system clock.
  const clock = settings.clock === systemClock ? globalThis : settings.clock;
  const histories = hostState.histories.get(clock) ?? new Map<string, History>();
  const { file } = namesOf(settings, workerId);
  const history = histories.get(file) ?? {};
  hostState.histories.set(clock, histories.set(file, history));
  return history;
}
