import { iso } from '../../format/instant.js';
import type { LeaseState } from '../../generator/claim.js';
import type { GeneratorSettings } from '../../generator/generator.js';
import type { Log } from '../../options/types.js';
import { reasonOf } from './errors.js';

const MEANINGS: Record<LeaseState, string> = {
  held: 'renewed',
  retrying: 'not renewed, and IDs go on as usual for now',
  reserve: 'IDs are unique, but their timestamps lag the clock',
  expired: 'no IDs until it is renewed',
  released: 'given back',
  abandoned: 'not given back, so it stays taken until it runs out',
};

/** Logs each change to a lease once. */
export class LeaseLog {
  private state: LeaseState = 'held';
  private workerId: number | undefined;
  private floorMs = 0;

  constructor(
    private readonly log: Log,
    private readonly storeName: string,
    private readonly settings: GeneratorSettings,
  ) {}

  /** `reason` says what is wrong with the store, if anything. */
  stateIs(state: LeaseState, workerId: number, reason: string | undefined): void {
    if (workerId !== (this.workerId ?? workerId)) {
      this.log.warn(`The lease moved from worker ID ${this.workerId} to ${workerId}.`);
    }
    if (state !== this.state) {
      const isCalm = state === 'held' || state === 'released';
      const cause = isCalm || !reason ? '' : ` (${this.storeName} store: ${reason})`;
      const message = `Lease on worker ID ${workerId} is ${state}: ${MEANINGS[state]}${cause}.`;
      this.log[isCalm ? 'log' : 'warn'](message);
    }
    this.state = state;
    this.workerId = workerId;
  }

  floorIs(floorMs: number): void {
    if (floorMs === this.floorMs || floorMs <= this.settings.clock()) return;
    this.floorMs = floorMs;
    this.log.warn(
      `The ${this.storeName} store is new to namespace '${this.settings.namespace}', or ` +
        `may have lost its records. New leases use timestamps from ${iso(floorMs)} on, when all ` +
        'earlier leases have ended.',
    );
  }

  bootWaits(error: unknown): void {
    this.log.warn(`Waiting for the ${this.storeName} store: ${reasonOf(error)}.`);
  }
}
