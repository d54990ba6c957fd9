/** Worker IDs from `from` to `to`, both included. */
export interface WorkerRange {
  readonly from: number;
  readonly to: number;
}

/** A lease's options, checked and with the defaults filled in. */
export interface LeaseTerms {
  readonly ttlMs: number;
  readonly graceMs: number;
  readonly durable: boolean;
  readonly range: WorkerRange;
  readonly label: string;
}

/** The pause between two tries, and the least that a new window must hold before it is used. */
export const stepMs = ({ ttlMs }: LeaseTerms): number => Math.min(500, ttlMs / 5);
