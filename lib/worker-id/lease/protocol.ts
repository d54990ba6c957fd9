import { randomUUID } from 'node:crypto';
import { SnowflakeError } from '../../format/error.js';
import type { GeneratorSettings } from '../../generator/generator.js';
import type { LeaseStore, LeaseSnapshot } from './store.js';

/** One per namespace. Stored as JSON. */
interface Header {
  readonly version: 1;
  readonly layout: string;
  readonly incarnation: string;
  /** Makes each header unlike all earlier ones, so that a delayed write cannot match it. */
  readonly nonce: string;
  /** Every window that the store may have forgotten ends by here. `null` until that is worked out. */
  readonly floorMs: number | null;
}

/** One per worker ID that was ever leased. Stored as JSON. */
interface Slot {
  readonly holder: string;
  readonly fromMs: number;
  /** The high-water mark. The slot is free once the store's clock has reached it. */
  readonly untilMs: number;
}

/** Timestamps from `fromMs` up to `untilMs` that the store has recorded as this holder's alone. */
export interface Grant {
  readonly workerId: number;
  readonly fromMs: number;
  readonly untilMs: number;
  readonly floorMs: number;
}

const HEADER = 'namespace';
const UNUSED: Slot = { holder: '', fromMs: 0, untilMs: 0 };
/** A claim picks at random among this many free slots: few clashes, and a table that stays small. */
const CHOICES = 1024;
/** Each lost round means that another claimant won one. */
const MAX_ROUNDS = 100;

const isFree = (slot: Slot, { nowMs }: LeaseSnapshot): boolean => slot.untilMs <= nowMs;

/**
 * The lease protocol: one holder's reads and writes. It trusts no reply to a write. A grant is only
 * ever read out of one snapshot, so lost, late and repeated writes all do no harm.
 */
export class Ledger {
  private readonly holder = randomUUID();
  /** The slot that this holder has, or last tried to take. */
  private workerId: number | undefined;
  private joined = false;

  constructor(
    private readonly store: LeaseStore,
    private readonly settings: GeneratorSettings,
    private readonly ttlMs: number,
    private readonly durable: boolean,
  ) {}

  /** Extends this holder's slot, or takes a free one. Gives `undefined` if there is none. */
  async renew(): Promise<Grant | undefined> {
    let written = false;
    for (let round = 0; round < MAX_ROUNDS; round++) {
      const snapshot = await this.read();
      const floorMs = await this.floorIn(snapshot);
      if (floorMs === undefined) continue;

      const workerId = (this.workerId ??= this.pickFree(snapshot));
      if (workerId === undefined) return undefined;
      const slot = this.slotIn(snapshot, workerId);
      const mine = slot.holder === this.holder;
      if (mine && written) {
        this.joined = true;
        return { workerId, fromMs: Math.max(slot.fromMs, floorMs), untilMs: slot.untilMs, floorMs };
      }
      if (mine || isFree(slot, snapshot)) {
        const untilMs = Math.max(slot.untilMs, this.leaseEnd(snapshot));
        await this.write(snapshot, workerId, mine ? slot.fromMs : slot.untilMs, untilMs);
        written = true;
      } else {
        this.workerId = undefined;
      }
    }
    return undefined;
  }

  /** Lowers the mark to the end of what was used, which frees the slot. */
  async release(usedUntilMs: number): Promise<void> {
    const { workerId } = this;
    if (workerId === undefined) return;
    const snapshot = await this.read();
    const slot = this.slotIn(snapshot, workerId);
    if (slot.holder !== this.holder) return;
    const untilMs = Math.min(slot.untilMs, Math.max(slot.fromMs, usedUntilMs));
    await this.write(snapshot, workerId, slot.fromMs, untilMs);
  }

  private read(): Promise<LeaseSnapshot> {
    const keys = this.workerId === undefined ? undefined : [HEADER, this.keyOf(this.workerId)];
    return this.store.read(this.settings.namespace, keys);
  }

  /** The header's floor. If the header is not in order, takes one step to mend it instead. */
  private async floorIn(snapshot: LeaseSnapshot): Promise<number | undefined> {
    const { namespace, layout } = this.settings;
    const { incarnation = '' } = snapshot;
    const text = snapshot.records.get(HEADER);
    const header = text === undefined ? undefined : (JSON.parse(text) as Header);
    if (header && (header.version !== 1 || header.layout !== layout.signature)) {
      throw new SnowflakeError(
        'LEASE_MISMATCH',
        `Namespace '${namespace}' was set up for epoch and layout ${header.layout} (record ` +
          `version ${header.version}), but this replica has ${layout.signature}. Use the same ` +
          'epoch and layout, or, for a separate ID space, another namespace.',
      );
    }

    let next: Header;
    if (!header || (!this.durable && header.incarnation !== incarnation)) {
      const floorMs = this.durable && !this.joined ? 0 : null;
      next = { version: 1, layout: layout.signature, incarnation, nonce: randomUUID(), floorMs };
    } else if (header.floorMs === null) {
      // A second step, because only a time read after the new header exists is later than every lost grant.
      next = { ...header, floorMs: snapshot.nowMs + this.ttlMs };
    } else {
      return header.floorMs;
    }
    await this.store.swap(namespace, HEADER, text, JSON.stringify(next));
    return undefined;
  }

  private pickFree(snapshot: LeaseSnapshot): number | undefined {
    const free: number[] = [];
    for (let id = 0; id < this.settings.layout.workers && free.length < CHOICES; id++) {
      if (isFree(this.slotIn(snapshot, id), snapshot)) free.push(id);
    }
    return free.at(Math.random() * free.length);
  }

  /** In whole ticks, and by the store's clock, so that no host's clock can push a mark ahead. */
  private leaseEnd({ nowMs }: LeaseSnapshot): number {
    const { layout } = this.settings;
    return layout.startOf(layout.tickAt(nowMs + this.ttlMs));
  }

  private keyOf(workerId: number): string {
    return String(this.settings.layout.nodeOf(this.settings.datacenterId, workerId));
  }

  private slotIn({ records }: LeaseSnapshot, workerId: number): Slot {
    const text = records.get(this.keyOf(workerId));
    return text === undefined ? UNUSED : (JSON.parse(text) as Slot);
  }

  private write(
    seen: LeaseSnapshot,
    workerId: number,
    fromMs: number,
    untilMs: number,
  ): Promise<void> {
    const key = this.keyOf(workerId);
    const slot: Slot = { holder: this.holder, fromMs, untilMs };
    const { namespace } = this.settings;
    return this.store.swap(namespace, key, seen.records.get(key), JSON.stringify(slot));
  }
}
