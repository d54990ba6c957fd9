import { show, SnowflakeError } from '../format/error.js';
import { iso } from '../format/instant.js';
import type { Sequence } from './sequence.js';

/** What a call does when the clock's own tick has no ID for it. */
export type ClockPolicyName = 'wait' | 'throw' | 'borrow-future';

export interface ClockRules {
  readonly onClockBackwards: ClockPolicyName;
  readonly onSequenceExhausted: ClockPolicyName;
  readonly maxWaitMs: number;
  readonly maxDriftMs: number;
}

/** Timers can fire a millisecond early, and the clock counts whole milliseconds. */
const TIMER_SLACK_MS = 2;

/** Whether the clock has gone back. Being behind a tick that was borrowed is no such step. */
export function isBehind(sequence: Sequence, now: number): boolean {
  return now < sequence.layout.startOf(Math.min(sequence.clockTick, sequence.tick));
}

/**
 * How long a call must wait for its ID: 0 if it may advance now. Throws if the rules allow neither.
 * The call has waited `waitedMs` so far, and the clock stood still for the last `stalledMs` of it.
 */
export function delayMs(
  rules: ClockRules,
  sequence: Sequence,
  now: number,
  waitedMs: number,
  stalledMs: number,
): number {
  const { layout } = sequence;
  if (!Number.isFinite(now) || (now < layout.epoch && sequence.tick < 0)) {
    throw clockInvalid(now, layout.epoch);
  }

  if (isBehind(sequence, now)) {
    const behindMs = layout.startOf(sequence.tick) - now;
    const catchUpMs = layout.startOf(Math.min(sequence.clockTick, sequence.tick)) - now;
    const policy = rules.onClockBackwards;
    if (policy === 'wait' && mayWait(rules, catchUpMs, waitedMs)) return catchUpMs;
    if (policy !== 'borrow-future' || behindMs > rules.maxDriftMs) {
      throw clockBackwards(rules, behindMs, now);
    }
  }

  const nextTickInMs = layout.startOf(sequence.tick + 1) - now;
  if (sequence.left > 0 || nextTickInMs <= 0) return 0;

  // Only a healthy clock is sure to bring the next tick.
  const unhealthy = nextTickInMs > layout.timeUnitMs || stalledMs > layout.timeUnitMs + 1;
  const policy =
    rules.onSequenceExhausted === 'wait' && unhealthy
      ? rules.onClockBackwards
      : rules.onSequenceExhausted;
  const waitMs = policy === 'borrow-future' ? nextTickInMs - rules.maxDriftMs : nextTickInMs;
  if (waitMs <= 0) return 0;
  if (policy !== 'throw' && mayWait(rules, waitMs, waitedMs)) return waitMs;
  throw sequenceExhausted(rules, policy, layout.idsPerTick, unhealthy);
}

function mayWait({ maxWaitMs }: ClockRules, moreMs: number, waitedMs: number): boolean {
  return moreMs <= maxWaitMs && waitedMs + moreMs <= maxWaitMs + TIMER_SLACK_MS;
}

/** The setting that limits how far behind the clock may be, for messages. */
export function backwardsLimit(rules: ClockRules): string {
  return {
    throw: "onClockBackwards is 'throw'",
    wait: `maxWaitMs is ${rules.maxWaitMs}`,
    'borrow-future': `maxDriftMs is ${rules.maxDriftMs}`,
  }[rules.onClockBackwards];
}

export function clockInvalid(now: unknown, epoch: number): SnowflakeError {
  return new SnowflakeError(
    'CLOCK_INVALID',
    `The clock reads ${show(now)}. It must give Unix milliseconds, from the epoch (${iso(epoch)}) on.`,
  );
}

function clockBackwards(rules: ClockRules, behindMs: number, now: number): SnowflakeError {
  return new SnowflakeError(
    'CLOCK_BACKWARDS',
    `The clock reads ${iso(now)}, ${behindMs} ms behind the last ID, and ${backwardsLimit(rules)}. ` +
      'IDs resume when it catches up. If it was wrong before and is right now, restart the process.',
  );
}

function sequenceExhausted(
  rules: ClockRules,
  policy: ClockPolicyName,
  idsPerTick: number,
  unhealthy: boolean,
): SnowflakeError {
  const limit = policy === 'throw' ? "the policy is 'throw'" : `maxWaitMs is ${rules.maxWaitMs}`;
  const fix = unhealthy
    ? 'The last ID is ahead of the clock, or the clock stands still. Ask for fewer IDs at once, or check the clock.'
    : 'Ask for fewer IDs at once, or use a layout with more sequenceBits.';
  return new SnowflakeError(
    'SEQUENCE_EXHAUSTED',
    `This tick's ${idsPerTick} sequence numbers are used up, and ${limit}. ${fix}`,
  );
}
