import { MAX_SKEW_MS } from './errors.js';
import { type Header, headerIn, type IdSpace, uniqueToken } from './records.js';
import type { LeaseSnapshot } from './store.js';
import type { LeaseTerms } from './terms.js';
import type { TimedSnapshot } from './timed-store.js';

/** What to do about a namespace's header. With neither field, it cannot say what the store has lost. */
interface Review {
  /** Write this header, and read again. */
  readonly next?: Header;
  /** Every window that the store may have lost ends by here. */
  readonly floorMs?: number;
}

/** A server that seems to restart at each of this many reads is really several servers. */
const MAX_RESETS_IN_A_ROW = 8;

const runOf = ({ incarnation, generation }: Header | LeaseSnapshot): string =>
  `${incarnation}/${generation}`;

/** Notices that the store may have lost writes, and keeps the header's floor above what it lost. */
export class Floor {
  /** The runs of the server that some header has named. A real restart never brings one back. */
  private readonly runs = new Set<string>();
  private resetsInARow = 0;
  /** Nodes of a cluster each have their own incarnation, which then says nothing about a loss. */
  private isCluster = false;

  constructor(
    private readonly space: IdSpace,
    private readonly terms: LeaseTerms,
  ) {}

  /** The end of any window granted before this snapshot, by whichever clock is later. */
  after({ nowMs, skewMs }: TimedSnapshot): number {
    return nowMs + Math.max(skewMs, 0) + this.terms.ttlMs;
  }

  /** `lostUntilMs` is the end of a window that the caller knows the store has lost, or 0. */
  review(snapshot: TimedSnapshot, lostUntilMs: number): Review {
    const header = headerIn(snapshot, this.space);
    const isStale = this.isStale(header, snapshot);
    // Records without a header are a guest's, whose windows may be open even on a durable store.
    const isUnused = this.terms.durable && lostUntilMs === 0 && snapshot.records.size === 0;
    const next =
      header && !isStale
        ? this.corrected(header, snapshot, lostUntilMs)
        : this.reset(snapshot, isUnused ? 0 : null);
    // A floor from a wrong clock would stop the fleet for long after the clock is corrected.
    if (next) return snapshot.isSkewed ? {} : { next };
    const seesLosses = this.terms.durable || (snapshot.incarnation && !this.isCluster);
    return seesLosses ? { floorMs: header?.floorMs ?? undefined } : {};
  }

  /** Whether the header was written before the server last restarted or lost its table. */
  private isStale(header: Header | undefined, snapshot: TimedSnapshot): boolean {
    const { incarnation, generation } = snapshot;
    if (!header || !incarnation || this.terms.durable || this.isCluster) return false;
    const isCurrent =
      header.incarnation === incarnation &&
      (generation === undefined || header.generation === generation);
    if (isCurrent) this.resetsInARow = 0;
    else if (!snapshot.isSkewed) {
      this.isCluster = this.runs.has(runOf(snapshot)) || ++this.resetsInARow > MAX_RESETS_IN_A_ROW;
    }
    this.runs.add(runOf(header));
    return !isCurrent && !this.isCluster;
  }

  /** The floor comes in a second step: only a time read after this write is later than every loss. */
  private reset(snapshot: TimedSnapshot, floorMs: 0 | null): Header {
    const { incarnation = '', generation } = snapshot;
    const layout = this.space.layout.signature;
    return { version: 1, layout, incarnation, nonce: uniqueToken(snapshot), floorMs, generation };
  }

  private corrected(
    header: Header,
    snapshot: TimedSnapshot,
    lostUntilMs: number,
  ): Header | undefined {
    const { floorMs } = header;
    // No right clock gives a later floor. The first release wrote one from any clock.
    const limitMs = snapshot.leaseNowMs + this.terms.ttlMs + 2 * MAX_SKEW_MS;
    if (floorMs === null) return { ...header, floorMs: this.after(snapshot) };
    if (floorMs > limitMs) return { ...header, floorMs: limitMs };
    if (floorMs >= lostUntilMs || lostUntilMs > limitMs) return undefined;
    return { ...header, floorMs: Math.max(this.after(snapshot), lostUntilMs) };
  }
}
