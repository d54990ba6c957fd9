import { clearTimeout, setTimeout } from 'node:timers';

/** Runs `action` after `ms`, and returns a way to call it off. The simulation passes its own. */
export type Timer = (ms: number, action: () => void, keepAlive: boolean) => () => void;

// Taken at load, before a test runner's fake timers can replace them.
const real = { setTimeout, clearTimeout };

export const realTimer: Timer = (ms, action, keepAlive) => {
  const timeout = real.setTimeout(action, ms);
  if (!keepAlive) timeout.unref();
  return () => real.clearTimeout(timeout);
};

/** Runs `action` every `ms` until it is called off. A freeze of any length counts as one period. */
export function every(timer: Timer, ...[ms, action, keepAlive]: Parameters<Timer>): () => void {
  const run = (): void => {
    cancel = timer(ms, run, keepAlive);
    action();
  };
  let cancel = timer(ms, run, keepAlive);
  return () => cancel();
}
