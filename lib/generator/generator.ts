import { types } from 'node:util';
import type { Claim, LeaseState, WorkerSource } from './claim.js';
import { type CodecSettings, SnowflakeCodec } from '../format/codec.js';
import { integerArgument, invalidArgument, SnowflakeError } from '../format/error.js';
import type { SnowflakeErrorCode } from '../format/error.js';
import { iso } from '../format/instant.js';
import { Issuer, type IssueRules } from './issuer.js';
import { add, toBigInt, WORD } from '../format/uint64.js';

/** The most IDs that one `nextIds` or `fill` call gives. */
const MAX_BATCH = 1_000_000;

export interface GeneratorSettings extends CodecSettings, IssueRules {
  readonly datacenterId: number;
  readonly namespace: string;
  readonly worker: { readonly source: WorkerSource };
}

/** A generator's state, as plain JSON. */
export interface SnowflakeStatus {
  /** Whether a call made now would get an ID. */
  healthy: boolean;
  /** What that call would throw otherwise. */
  error: { code: SnowflakeErrorCode; message: string } | null;
  /** The worker ID in use now. */
  workerId: number;
  /** How it was chosen. */
  workerSource: WorkerSource;
  /** 0 on a layout without this field. */
  datacenterId: number;
  /** In lower case. */
  namespace: string;
  /** The preset's name, or `custom`. */
  layout: string;
  /** The epoch, as an ISO time. */
  epoch: string;
  /** The last moment at which the layout can issue, as an ISO time. */
  lastDate: string;
  /** How far the last timestamp is ahead of the clock. */
  driftMs: number;
  /** IDs issued since boot. */
  issued: number;
  /** Times that the clock was seen to go back. */
  clockSteps: number;
  /** Times that a call had to wait. */
  waits: number;
  /** `null` when the worker ID is not leased. */
  lease: LeaseState | null;
}

/** Issues IDs. Every method draws on one sequence, so IDs rise strictly in any mix of calls. */
export class SnowflakeGenerator extends SnowflakeCodec {
  /** @internal */
  readonly issuer: Issuer;
  private readonly settings: GeneratorSettings;
  private readonly claim: Claim;
  /** The sequence may be older than this generator. */
  private readonly issuedAtBoot: number;
  private closing: Promise<void> | undefined;

  /** @internal */
  constructor(settings: GeneratorSettings, claim: Claim) {
    super(settings);
    this.settings = settings;
    this.claim = claim;
    this.issuedAtBoot = claim.sequence.issued;
    this.issuer = new Issuer(settings, claim.sequence);
  }

  /** The worker ID in use now. Under a lease it can change after an outage. */
  get workerId(): number {
    return this.claim.workerId();
  }

  /**
   * A new ID as a decimal string, which is safe in JSON, GraphQL, queues and drivers.
   * @example
   * ids.nextId(); // '2139414526371041391'
   */
  nextId(): string {
    return this.issuer.speller.spell(this.issuer.next());
  }

  /** A new ID as a bigint. */
  nextBigInt(): bigint {
    return toBigInt(this.issuer.next());
  }

  /** A new ID as a number. Throws on a layout wider than 53 bits, where it would be rounded. */
  nextNumber(): number {
    if (this.layout.bits > 53) throw tooWideForNumber(this.layout);
    const { high, low } = this.issuer.next();
    return high * WORD + low;
  }

  /** Like {@link nextId}, but any wait leaves the event loop free. */
  async nextIdAsync(): Promise<string> {
    return this.issuer.nextOrPromise();
  }

  /** `count` new IDs, up to 1,000,000. If it throws, none was used. */
  nextIds(count: number): string[] {
    const ids = new Array<string>(integerArgument('count', count, 0, MAX_BATCH));
    const { sequenceStep } = this.layout;
    let at = 0;
    for (const run of this.issuer.nextRuns(count)) {
      for (const end = at + run.count; at < end; add(run, sequenceStep)) {
        ids[at++] = this.issuer.speller.spell(run);
      }
    }
    return ids;
  }

  /** Fills an array of up to 1,000,000 with new IDs and returns it. If it throws, it wrote none. */
  fill<Ids extends BigUint64Array | BigInt64Array>(array: Ids): Ids {
    if (!types.isBigUint64Array(array) && !types.isBigInt64Array(array)) {
      throw invalidArgument('array', array, 'Pass a BigUint64Array or a BigInt64Array.');
    }
    const count = integerArgument('array length', array.length, 0, MAX_BATCH);
    const step = BigInt(this.layout.sequenceStep);
    let at = 0;
    for (const run of this.issuer.nextRuns(count)) {
      const end = at + run.count;
      array[at] = toBigInt(run);
      // From the array and back into it, so that V8 needs no bigint in between.
      while (++at < end) array[at] = array[at - 1] + step;
    }
    return array;
  }

  /** The worker ID and its source, drift, counters and lease state. It uses up no ID. */
  status(): SnowflakeStatus {
    const { layout, settings, claim, issuer } = this;
    const fault = issuer.fault();
    const { tick, issued } = claim.sequence;
    return {
      healthy: !fault,
      error: fault ? { code: fault.code, message: fault.message } : null,
      workerId: this.workerId,
      workerSource: settings.worker.source,
      datacenterId: settings.datacenterId,
      namespace: settings.namespace,
      layout: layout.name,
      epoch: iso(layout.epoch),
      lastDate: iso(layout.lastMs),
      driftMs: Math.max(layout.startOf(tick) - settings.clock(), 0),
      issued: issued - this.issuedAtBoot,
      clockSteps: issuer.clockSteps,
      waits: issuer.waits,
      lease: claim.leaseState?.() ?? null,
    };
  }

  /** Gives up the worker ID. Later calls for an ID throw. In a Nest app, shutdown calls this. */
  close(): Promise<void> {
    this.issuer.close();
    return (this.closing ??= this.claim.release());
  }
}

export function tooWideForNumber(layout: { name: string; bits: number }): SnowflakeError {
  return new SnowflakeError(
    'INVALID_ARGUMENT',
    `Layout ${layout.name} has ${layout.bits} bits, and a number holds 53, so its IDs would be ` +
      "rounded. Use a string or a bigint, or the layout 'safe53'.",
  );
}
