/** The worker IDs that a process may claim on its host. */
export interface Pool {
  readonly size: number;
  /** The worker ID to try at this turn, counted from 0. */
  at(turn: number): number;
}
