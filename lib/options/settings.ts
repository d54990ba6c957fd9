import { clockInvalid } from '../generator/clock-policy.js';
import type { CodecSettings } from '../generator/codec.js';
import type { GeneratorSettings } from '../generator/generator.js';
import { SnowflakeError } from '../format/error.js';
import { iso } from '../format/instant.js';
import type { Layout } from '../format/layout.js';
import { type Environment, systemClock } from './environment.js';
import { readLayout } from './read-layout.js';
import { readPublicIds } from './read-public-ids.js';
import { layoutExpired } from '../generator/sequence.js';
import { OptionBag, readInteger, refuse, type Setting } from './setting.js';
import type { SnowflakeCodecOptions, SnowflakeOptions } from './types.js';
import { isLease, readWorker, type Worker } from '../worker-id/sources.js';

/** Options after checking, with the environment and the defaults filled in. */
export interface Settings extends GeneratorSettings {
  readonly worker: Worker;
}

const CODEC_KEYS = ['epoch', 'layout', 'publicId'] as const;
const KEYS = [
  'workerId',
  'leaseUrl',
  'datacenterId',
  ...CODEC_KEYS,
  'namespace',
  'onClockBackwards',
  'onSequenceExhausted',
  'maxWaitMs',
  'maxDriftMs',
  'sequenceStart',
  'clock',
] as const;
const POLICIES = ['wait', 'throw', 'borrow-future'] as const;
const MAX_NAMESPACE_BYTES = 200;

export function readCodecSettings(options: SnowflakeCodecOptions, env: Environment): CodecSettings {
  return codecSettings(new OptionBag(options, CODEC_KEYS), env);
}

export async function readSettings(
  options: SnowflakeOptions,
  env: Environment,
  isNamed = false,
): Promise<Settings> {
  const bag = new OptionBag(options, KEYS);
  const codec = codecSettings(bag, env);
  const { layout } = codec;
  const clock = readClock(bag.get('clock'));
  checkLifetime(layout, clock, bag.get('epoch') ?? env('SNOWFLAKE_EPOCH'));

  const workerId = bag.get('workerId') ?? env('SNOWFLAKE_WORKER_ID');
  if (isLease(workerId?.value) && bag.get('leaseUrl')) {
    throw new SnowflakeError('INVALID_OPTION', 'Give a lease as workerId, or leaseUrl, not both.');
  }
  const leaseUrl = bag.get('leaseUrl') ?? env('SNOWFLAKE_LEASE_URL');

  const whenExhausted = layout.timeUnitMs > 10 ? 'borrow-future' : 'wait';
  return {
    ...codec,
    clock,
    onClockBackwards: bag.choice('onClockBackwards', POLICIES, 'borrow-future'),
    onSequenceExhausted: bag.choice('onSequenceExhausted', POLICIES, whenExhausted),
    maxWaitMs: bag.integer('maxWaitMs', 0, Number.MAX_SAFE_INTEGER, 1000),
    maxDriftMs: bag.integer('maxDriftMs', 0, Number.MAX_SAFE_INTEGER, 10_000),
    sequenceStart: bag.choice('sequenceStart', ['random', 'zero'], 'random'),
    namespace: readNamespace(bag.get('namespace') ?? env('SNOWFLAKE_NAMESPACE')),
    datacenterId: readDatacenter(bag.get('datacenterId') ?? env('SNOWFLAKE_DATACENTER_ID'), layout),
    worker: await readWorker(workerId, leaseUrl, layout, isNamed),
  };
}

function codecSettings(
  bag: Pick<OptionBag<(typeof CODEC_KEYS)[number]>, 'get'>,
  env: Environment,
): CodecSettings {
  return {
    layout: readLayout(
      bag.get('layout') ?? env('SNOWFLAKE_LAYOUT'),
      bag.get('epoch') ?? env('SNOWFLAKE_EPOCH'),
    ),
    publicIds: readPublicIds(bag.get('publicId')),
  };
}

function readClock(given: Setting | undefined): () => number {
  if (!given || given.value === Date.now) return systemClock;
  if (typeof given.value === 'function') return given.value as () => number;
  return refuse(given, 'Use a function that returns Unix milliseconds.');
}

function checkLifetime(layout: Layout, clock: () => number, epoch: Setting | undefined): void {
  const now = clock();
  if (!Number.isFinite(now) || (now < layout.epoch && !epoch))
    throw clockInvalid(now, layout.epoch);
  if (epoch && now < layout.epoch) {
    refuse(
      epoch,
      `It is in the future: the clock reads ${iso(now)}. Use a fixed date in the past.`,
    );
  }

  // A launch script may have read the clock a few seconds before the process began.
  const startedMs = now - process.uptime() * 1000 - 5000;
  const realTime = clock === systemClock && Date.now.toString().includes('[native code]');
  if (epoch && realTime && layout.epoch >= startedMs) {
    refuse(
      epoch,
      'It was taken from the clock at start-up, so every restart would repeat earlier IDs. ' +
        "Use a fixed date, such as '2024-01-01'.",
    );
  }
  if (now > layout.lastMs) throw layoutExpired(layout);
}

export function readNamespace(given: Setting | undefined): string {
  if (!given) return 'default';
  // ConfigService turns a name such as 2024 into a number.
  const text = typeof given.value === 'number' ? String(given.value) : given.value;
  if (typeof text !== 'string' || Buffer.byteLength(text) > MAX_NAMESPACE_BYTES) {
    refuse(given, `Use text of at most ${MAX_NAMESPACE_BYTES} bytes.`);
  }
  if (/^\$(\{.+\}|\(\w+\))$/.test(text)) refuse(given, 'Use the name itself.');
  return text.toLowerCase();
}

function readDatacenter(given: Setting | undefined, layout: Layout): number {
  if (given && layout.datacenterBits === 0 && Number(given.value) !== 0) {
    refuse(given, `Layout ${layout.name} has no datacenter field. Remove it, or use 'twitter'.`);
  }
  return given ? readInteger(given, 0, layout.datacenters - 1) : 0;
}
