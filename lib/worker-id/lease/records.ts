// The stored format. Every release must read what earlier ones wrote, and the other way round.
import { randomUUID } from 'node:crypto';
import { SnowflakeError } from '../../format/error.js';
import type { Layout } from '../../format/layout.js';
import type { LeaseSnapshot } from './store.js';

export const HEADER_KEY = 'namespace';

/** One for each namespace, as JSON under {@link HEADER_KEY}. */
export interface Header {
  readonly version: 1;
  /** The layout's signature. */
  readonly layout: string;
  readonly incarnation: string;
  /** Makes each header unlike all earlier ones, so that a delayed write cannot match it. */
  readonly nonce: string;
  /** Every window that the store may have lost ends by here. `null` until that is worked out. */
  readonly floorMs: number | null;
  /** Missing in a header that the first release wrote. */
  readonly generation?: string;
}

/** One for each worker ID that was ever leased, as JSON under the number of its node. */
export interface Slot {
  /** A token that only its writer knows. Each write has a new one. */
  readonly holder: string;
  readonly fromMs: number;
  /** No timestamp from here on was granted. The slot is free once the store's clock is here. */
  readonly untilMs: number;
  /** This and `sinceMs` are missing in a record that the first release wrote. */
  readonly label?: string;
  /** When the holder took the slot. */
  readonly sinceMs?: number;
  /** The holder gave it back, so it is free even if `untilMs` is still ahead. */
  readonly released?: true;
}

/** The ID space that a set of records is about. */
export interface IdSpace {
  readonly namespace: string;
  readonly layout: Layout;
}

/** Throws if the namespace was set up for another layout. */
export function headerIn({ records }: LeaseSnapshot, space: IdSpace): Header | undefined {
  const text = records.get(HEADER_KEY);
  if (text === undefined) return undefined;
  const header = JSON.parse(text) as Header;
  if (header.version === 1 && header.layout === space.layout.signature) return header;
  throw new SnowflakeError(
    'LEASE_MISMATCH',
    `Namespace '${space.namespace}' was set up for epoch and layout ${header.layout} (record ` +
      `version ${header.version}), but this process has ${space.layout.signature}. Use the same ` +
      'epoch and layout, or, for a separate ID space, another namespace.',
  );
}

export function slotIn({ records }: LeaseSnapshot, key: string): Slot | undefined {
  const text = records.get(key);
  return text === undefined ? undefined : (JSON.parse(text) as Slot);
}

export function isFree(slot: Slot, nowMs: number): boolean {
  return slot.released === true || slot.untilMs <= nowMs;
}

/** Clones of one process share their random numbers, so two clocks go in as well. */
export function uniqueToken({ nowMs }: LeaseSnapshot): string {
  return `${randomUUID()}/${nowMs}/${process.hrtime.bigint()}`;
}
