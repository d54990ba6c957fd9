import type { SnowflakeParts } from '../../format/layout.js';
import { Placement } from './placement.js';
import { HEADER_KEY, headerIn, type IdSpace, isFree, slotIn } from './records.js';
import type { LeaseStore } from './store.js';

/** The latest holder of one worker ID. The store keeps no earlier ones. */
export interface LeaseHolder {
  readonly workerId: number;
  readonly datacenterId: number;
  /** The holder's own text. It and `sinceMs` are missing if the holder runs the first release. */
  readonly label: string | undefined;
  /** When it took the worker ID, in Unix milliseconds. */
  readonly sinceMs: number | undefined;
  /** Its IDs are known to have timestamps from `fromMs` up to, but not including, `untilMs`. */
  readonly fromMs: number;
  /** When its lease ended, or will end without another renewal. */
  readonly untilMs: number;
  readonly current: boolean;
}

/** Lists a namespace's holders, by datacenter and worker ID. It only reads. */
export async function readHolders(store: LeaseStore, space: IdSpace): Promise<LeaseHolder[]> {
  const stored = await store.read(space.namespace);
  // A namespace with no owner has only the records of named generators.
  const snapshot = new Placement(space.layout, !stored.records.has(HEADER_KEY)).settle(stored);
  // Under another layout, the keys would be read as the wrong worker IDs.
  headerIn(snapshot, space);
  const { workers } = space.layout;
  const nodes = [...snapshot.records.keys()].filter((key) => /^\d+$/.test(key)).map(Number);
  return nodes
    .sort((one, other) => one - other)
    .flatMap((node) => {
      const slot = slotIn(snapshot, String(node));
      if (!slot) return [];
      const { label, sinceMs, fromMs, untilMs } = slot;
      const [workerId, datacenterId] = [node % workers, Math.floor(node / workers)];
      const current = !isFree(slot, snapshot.nowMs);
      return { workerId, datacenterId, label, sinceMs, fromMs, untilMs, current };
    });
}

/** The holder that made an ID, if its record still covers the ID's time. */
export function holderOf(
  holders: readonly LeaseHolder[],
  { workerId, datacenterId, timestamp }: SnowflakeParts,
): LeaseHolder | undefined {
  return holders.find(
    (holder) =>
      holder.workerId === workerId &&
      holder.datacenterId === datacenterId &&
      // The first release's records also cover the time before their holder began.
      holder.sinceMs !== undefined &&
      timestamp >= holder.fromMs &&
      timestamp < holder.untilMs,
  );
}
