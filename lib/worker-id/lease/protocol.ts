import type { GeneratorSettings } from '../../generator/generator.js';
import { clockSkew } from './errors.js';
import { Floor } from './floor.js';
import type { HostLocks } from './host-locks.js';
import { HEADER_KEY, isFree, type Slot, slotIn, uniqueToken } from './records.js';
import type { LeaseTerms } from './terms.js';
import type { TimedSnapshot, TimedStore } from './timed-store.js';

/** Timestamps from `fromMs` up to `untilMs` that the store has recorded as this holder's alone. */
export interface Grant {
  readonly workerId: number;
  readonly fromMs: number;
  readonly untilMs: number;
  /** What `fromMs` had to be above, because the store may have lost earlier windows. */
  readonly floorMs: number;
}

/** The slot that this holder has, or is trying to take. */
interface Target {
  readonly workerId: number;
  /** Earlier timestamps were used on this host, by a process that had no lease. */
  readonly hostFromMs: number;
  /** The record that a read last confirmed, while no other has been seen to replace it. */
  confirmed: Slot | undefined;
  /** The tokens written since then. Any of them may have reached the store. */
  tokens: string[];
}

const UNUSED: Slot = { holder: '', fromMs: 0, untilMs: 0 };
/** A claim chooses among this many free slots at most, so that the table stays small. */
const CHOICES = 1024;
/** A round is lost only when another claimant wins one, or when the store drops writes. */
const MAX_ROUNDS = 50;
const DROPS_WRITES = 'its reads do not show what was written';

/**
 * One holder's reads and writes. It trusts no reply to a write: a grant is only ever read out of
 * one snapshot, so lost, late and repeated writes all do no harm.
 */
export class LeaseProtocol {
  private readonly floor: Floor;
  private target: Target | undefined;
  private hasJoined = false;
  private isEnding = false;

  constructor(
    private readonly store: TimedStore,
    private readonly settings: GeneratorSettings,
    private readonly terms: LeaseTerms,
    private readonly locks: HostLocks | undefined,
  ) {
    this.floor = new Floor(settings, terms);
  }

  get workerId(): number | undefined {
    return this.target?.workerId;
  }

  /** Extends this holder's slot, or takes a free one. Gives `undefined` if there is none. */
  async renew(): Promise<Grant | undefined> {
    const written = new Set<string>();
    for (let round = 0; round < MAX_ROUNDS; round++) {
      const snapshot = await this.read();
      if (this.isEnding) return undefined;
      if (snapshot.isSkewed && !this.hasJoined) throw clockSkew(snapshot.skewMs);
      const lostUntilMs = this.lostUntil(snapshot);
      const { next, floorMs } = this.floor.review(snapshot, lostUntilMs);
      if (next) {
        await this.store.swap(HEADER_KEY, snapshot.records.get(HEADER_KEY), next);
        continue;
      }

      const target = (this.target ??= await this.choose(snapshot));
      if (!target || this.isEnding) return undefined;
      const slot = this.slotOf(snapshot, target.workerId);
      const isMine = owns(target, slot);
      if (!isMine && !isFree(slot, snapshot.earliestMs) && lostUntilMs === 0) {
        this.target = undefined;
        continue;
      }
      if (!isMine) target.confirmed = undefined;
      const safeMs = floorMs ?? this.ownFloor(snapshot, target);
      if (written.has(slot.holder)) return this.confirm(target, slot, safeMs);

      const { fromMs, sinceMs } = isMine ? slot : this.startAfter(slot, snapshot);
      const token = await this.write(snapshot, target, {
        fromMs: Math.max(fromMs, safeMs, target.hostFromMs, target.confirmed?.fromMs ?? 0),
        untilMs: Math.max(slot.untilMs, this.wholeTicks(snapshot.leaseNowMs + this.terms.ttlMs)),
        label: this.terms.label,
        sinceMs,
      });
      written.add(token);
    }
    throw new Error(DROPS_WRITES);
  }

  /** Frees the slot, and lowers its end to what was used. Throws unless it has seen that done. */
  async release(usedUntilMs: number): Promise<void> {
    this.isEnding = true;
    const { target } = this;
    if (!target) return;
    for (let round = 0; round < MAX_ROUNDS; round++) {
      const snapshot = await this.read();
      const slot = this.slotOf(snapshot, target.workerId);
      if (!owns(target, slot) || slot.released) return;
      const { fromMs, label, sinceMs } = slot;
      const untilMs = Math.min(slot.untilMs, Math.max(fromMs, usedUntilMs));
      await this.write(snapshot, target, { fromMs, untilMs, label, sinceMs, released: true });
    }
    throw new Error(DROPS_WRITES);
  }

  private read(): Promise<TimedSnapshot> {
    return this.store.read(this.target && [HEADER_KEY, this.keyOf(this.target.workerId)]);
  }

  /** Only its holder lowers a slot's end. If it is lower now, the store has lost that window. */
  private lostUntil(snapshot: TimedSnapshot): number {
    if (!this.target?.confirmed) return 0;
    const { untilMs } = this.target.confirmed;
    return this.slotOf(snapshot, this.target.workerId).untilMs < untilMs ? untilMs : 0;
  }

  /**
   * The floor when the header cannot give one. Nobody takes a slot before it ends, so a lease that
   * never lapsed needs none. Any other may overlap a window that the store has lost.
   */
  private ownFloor(snapshot: TimedSnapshot, { confirmed }: Target): number {
    if (confirmed && snapshot.leaseNowMs < confirmed.untilMs) return 0;
    if (snapshot.isSkewed) throw clockSkew(snapshot.skewMs);
    return this.floor.after(snapshot);
  }

  /**
   * Picks at random among the half of the free slots that ended first. A slot that only looks free,
   * on a replica that is behind, is then the last to be taken.
   */
  private async choose(snapshot: TimedSnapshot): Promise<Target | undefined> {
    const { from, to } = this.terms.range;
    const free: { workerId: number; untilMs: number }[] = [];
    for (let workerId = from; workerId <= to && free.length < CHOICES; workerId++) {
      const slot = this.slotOf(snapshot, workerId);
      if (isFree(slot, snapshot.earliestMs)) free.push({ workerId, untilMs: slot.untilMs });
    }
    free.sort((one, other) => one.untilMs - other.untilMs);

    while (free.length > 0) {
      const middleMs = free[(free.length - 1) >> 1].untilMs;
      const older = free.findLastIndex(({ untilMs }) => untilMs === middleMs) + 1;
      // The time sets apart clones, which share their random numbers.
      const index = Math.floor(Math.random() * older + snapshot.nowMs) % older;
      const [{ workerId }] = free.splice(index, 1);
      const hostFromMs = this.locks ? await this.locks.take(workerId) : 0;
      if (hostFromMs === undefined) continue;
      return { workerId, hostFromMs, confirmed: undefined, tokens: [] };
    }
    return undefined;
  }

  /** Starts no earlier than now, so that the record covers no time before this holder had it. */
  private startAfter(previous: Slot, snapshot: TimedSnapshot): Pick<Slot, 'fromMs' | 'sinceMs'> {
    const sinceMs = Math.min(snapshot.nowMs, this.settings.clock());
    return { fromMs: Math.max(previous.untilMs, this.wholeTicks(sinceMs)), sinceMs };
  }

  private confirm(target: Target, slot: Slot, floorMs: number): Grant {
    const fromMs = Math.max(slot.fromMs, floorMs);
    this.hasJoined = true;
    target.confirmed = { ...slot, fromMs };
    target.tokens = target.tokens.slice(target.tokens.indexOf(slot.holder) + 1);
    return { workerId: target.workerId, fromMs, untilMs: slot.untilMs, floorMs };
  }

  /** Gives the record's token. A new one each time makes clones part at their first renewal. */
  private async write(
    seen: TimedSnapshot,
    target: Target,
    slot: Omit<Slot, 'holder'>,
  ): Promise<string> {
    const key = this.keyOf(target.workerId);
    const holder = uniqueToken(seen);
    // To forget a token is safe, and a store that refuses writes for days must not fill the memory.
    target.tokens = [...target.tokens.slice(-MAX_ROUNDS), holder];
    await this.store.swap(key, seen.records.get(key), { holder, ...slot });
    return holder;
  }

  private wholeTicks(ms: number): number {
    const { layout } = this.settings;
    return layout.startOf(layout.tickAt(ms));
  }

  private keyOf(workerId: number): string {
    return String(this.settings.layout.nodeOf(this.settings.datacenterId, workerId));
  }

  private slotOf(snapshot: TimedSnapshot, workerId: number): Slot {
    return slotIn(snapshot, this.keyOf(workerId)) ?? UNUSED;
  }
}

function owns({ confirmed, tokens }: Target, { holder }: Slot): boolean {
  return holder === confirmed?.holder || tokens.includes(holder);
}
