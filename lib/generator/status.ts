import type { SnowflakeErrorCode } from '../format/error.js';
import { iso } from '../format/instant.js';
import type { LeaseState, WorkerSource } from './claim.js';
import type { Issuer } from './issuer.js';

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

export function statusOf(issuer: Issuer): SnowflakeStatus {
  const { settings, claim } = issuer;
  const { layout } = settings;
  const error = issuer.nextError();
  return {
    healthy: !error,
    error: error ? { code: error.code, message: error.message } : null,
    workerId: claim.workerId(),
    workerSource: settings.worker.source,
    datacenterId: settings.datacenterId,
    namespace: settings.namespace,
    layout: layout.name,
    epoch: iso(layout.epoch),
    lastDate: iso(layout.lastMs),
    driftMs: Math.max(layout.startOf(claim.sequence.tick) - settings.clock(), 0),
    ...issuer.counters(),
    lease: claim.leaseState?.() ?? null,
  };
}
