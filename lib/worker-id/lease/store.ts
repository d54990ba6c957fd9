/** A namespace's records at one instant. */
export interface LeaseSnapshot {
  /** The store's own clock, in Unix milliseconds. Read it with the records or after them. */
  readonly nowMs: number;
  /**
   * Names this run of the server, and changes at a restart or a failover. Without it, every new
   * lease assumes that the store has lost writes.
   */
  readonly incarnation?: string;
  /** Changes at other losses that the store can see, such as crash recovery or a new table. */
  readonly generation?: string;
  /** Where the records are kept, for the boot line. It must not hold a password. */
  readonly location?: string;
  readonly records: ReadonlyMap<string, string>;
}

/** All that the lease protocol asks of a store. */
export interface LeaseStore {
  /** The kind of store, for messages. */
  readonly name?: string;
  /** Reads the records under `keys`, or all of them, from the primary. */
  read(namespace: string, keys?: readonly string[]): Promise<LeaseSnapshot>;
  /**
   * Writes `next` if the key still holds `expected`, as one atomic step. `undefined` means that the
   * key must not exist. The protocol reads the key again to learn the result.
   */
  swap(namespace: string, key: string, expected: string | undefined, next: string): Promise<void>;
}

export const nameOf = (store: LeaseStore): string => store.name ?? 'custom';
