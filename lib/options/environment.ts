// What the library reads from outside the options: variables and the clock.
import { setting, type Setting } from './setting.js';

/** Looks up a variable such as `SNOWFLAKE_WORKER_ID`. */
export type Environment = (name: string) => Setting | undefined;

export const processEnvironment: Environment = (name) => setting(name, process.env[name]);

/** Looks `Date` up at each call, so that fake timers apply. */
export const systemClock = (): number => Date.now();
