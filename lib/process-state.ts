/** Everything that the library remembers for a whole process. */
type StateName = 'host-claims' | 'leases' | 'registrations' | 'stamping';

// On the global object, so that the ESM and CommonJS copies of the library share it.
const states = ((globalThis as Record<symbol, Partial<Record<StateName, unknown>> | undefined>)[
  Symbol.for('nestjs-snowflake-id/state/v2')
] ??= {});

/** The process's one value under this name. `create` makes it for the first caller. */
export function processState<State>(name: StateName, create: () => State): State {
  return (states[name] ??= create()) as State;
}
