// Each case sets up one subject, and returns the call to time. A call returns what it made, and
// strings are read, so that a lazy concatenation pays its cost.
import { randomBytes, randomInt, randomUUID } from 'node:crypto';
import { memoryLease, nocobase, PEERS, sapphire, service, sqids, tsid } from './subjects.js';

const read = (text) => text.charCodeAt(text.length - 1);
const ours = (makeCall, options) => async () => makeCall(await service(await options?.()));
const nextId = (ids) => () => read(ids.nextId());
const eachPeer = (prefix, makeCall) =>
  Object.fromEntries(
    Object.entries(PEERS).map(([name, setup]) => [`${prefix}: ${name}`, () => makeCall(setup)]),
  );

/** 1,024 unrelated IDs of 18 and 19 digits, new at each run. Calls take them by their count. */
const BIGINTS = Array.from(
  { length: 1024 },
  () => (BigInt(randomInt(2 ** 36, 2 ** 39)) << 22n) | BigInt(randomInt(2 ** 22)),
);
const IDS = BIGINTS.map(String);
const UUIDS = IDS.map(() => Buffer.from(randomUUID()).toString());
const over = (inputs, call) => (n) => call(inputs[n & 1023]);
/** Sqids takes safe integers only. */
const HALVES = BIGINTS.map((id) => [Number(id >> 32n), Number(id & 0xffffffffn)]);
const keys = () => ({ publicId: { keys: [randomBytes(32).toString('hex')] } });

/**
 * From here on, `count` readings of the clock fall in each millisecond, as in a service that makes
 * a few IDs at a time. The real clock is still read, so that its cost is timed.
 */
function perTick(count, call) {
  const realNow = Date.now;
  const times = Float64Array.of(realNow(), 0);
  Date.now = () => {
    times[1] = realNow();
    return Math.floor((times[0] += 1 / count));
  };
  return call;
}

const atRate = (count, words) => ({
  [`nextId at ${words}`]: ours((ids) => perTick(count, nextId(ids))),
  ...eachPeer(words, (setup) => {
    const next = setup();
    return perTick(count, () => read(next().toString()));
  }),
});

const PRESETS = [
  'twitter',
  'discord',
  'instagram',
  'sonyflake',
  'shardingsphere',
  'safe53',
  'seconds58',
];
/** Slow layouts borrow, so that the code is timed and not the wait. */
const preset = (layout) => () => ({
  layout,
  onSequenceExhausted: 'borrow-future',
  maxDriftMs: 1e9,
});
/** The peer cannot borrow, so both stay under the ceiling of a 53-bit layout. */
const paced = (setup) => Object.assign(setup, { everyMs: 16 });
const batch = (setup) => Object.assign(setup, { burst: 1, idsPerCall: 1000 });
const awaited = (setup) => Object.assign(setup, { awaited: true });

const FORMATS = { base62: 'z', base32: 'S', hex: 'x' };

export const CASES = {
  'clock: Date.now()': () => () => Date.now(),

  nextId: ours(nextId),
  'nextId, lease': ours(nextId, async () => ({ workerId: await memoryLease() })),
  'nextId, CommonJS': async () => nextId(await service({}, 'cjs')),
  'nextId, 18 digits': ours(nextId, () => ({ epoch: Date.now() - 3e10 })),
  async 'nextId, three layouts'() {
    const all = [];
    for (const layout of ['classic', 'discord', 'instagram']) all.push(await service({ layout }));
    return (n) => read(all[n % 3].nextId());
  },
  ...Object.fromEntries(
    PRESETS.map((layout) => [`nextId, ${layout}`, ours(nextId, preset(layout))]),
  ),
  ...eachPeer('string', (setup) => {
    const next = setup();
    return () => read(next().toString());
  }),

  nextBigInt: ours((ids) => () => ids.nextBigInt()),
  ...eachPeer('bigint', (setup) => setup()),

  nextNumber: paced(
    ours(
      (ids) => () => ids.nextNumber(),
      () => ({ layout: 'safe53' }),
    ),
  ),
  'number: @nocobase/snowflake-id': paced(() => {
    const ids = nocobase();
    return () => ids.generate();
  }),

  ...atRate(1, 'one ID a tick'),
  ...atRate(3, 'three IDs a tick'),

  'nextId with a number as shard key': ours(
    (ids) => (n) => read(ids.nextId({ shardKey: n * 7 })),
    preset('sharded'),
  ),
  'nextId with an ID as shard key': ours(
    (ids) => over(IDS, (shardKey) => read(ids.nextId({ shardKey }))),
    preset('sharded'),
  ),
  'nextId with a UUID as shard key': ours(
    (ids) => over(UUIDS, (shardKey) => read(ids.nextId({ shardKey }))),
    preset('sharded'),
  ),
  'no key: nextId on sharded': ours(nextId, preset('sharded')),

  'nextIds(1000)': batch(
    ours((ids) => () => {
      let sum = 0;
      for (const id of ids.nextIds(1000)) sum += read(id);
      return sum;
    }),
  ),
  'fill of 1,000': batch(
    ours((ids) => {
      const array = new BigUint64Array(1000);
      return () => ids.fill(array);
    }),
  ),

  nextIdAsync: awaited(ours((ids) => () => ids.nextIdAsync())),
  'await: an async function around nextId': awaited(ours((ids) => async () => ids.nextId())),

  parse: ours((ids) => over(IDS, (id) => ids.parse(id))),
  'parse: @sapphire/snowflake'() {
    const ids = sapphire();
    return over(IDS, (id) => ids.deconstruct(id));
  },
  async 'parse in /browser'() {
    const ids = (await import('nestjs-snowflake-id/browser')).createCodec();
    return over(IDS, (id) => ids.parse(id));
  },
  isValid: ours((ids) => over(IDS, (id) => ids.isValid(id))),
  'isValid: a regex and BigInt': () =>
    over(IDS, (id) => /^\d{1,19}$/.test(id) && BigInt(id) <= 0x7fffffffffffffffn),
  compare: ours((ids) => (n) => ids.compare(IDS[n & 1023], IDS[(n + 1) & 1023])),
  'compare: @sapphire/snowflake'() {
    const Snowflake = sapphire().constructor;
    return (n) => Snowflake.compare(IDS[n & 1023], IDS[(n + 1) & 1023]);
  },

  ...Object.fromEntries(
    Object.entries(FORMATS).flatMap(([format, theirs]) => {
      const texts = (ids) => IDS.map((id) => ids.encode(id, format));
      const peer = (makeCall) => () => makeCall(tsid());
      return [
        [`encode ${format}`, ours((ids) => over(IDS, (id) => read(ids.encode(id, format))))],
        [
          `decode ${format}`,
          ours((ids) => over(texts(ids), (text) => read(ids.decode(text, format)))),
        ],
        [
          `encode ${format}: tsid-ts`,
          peer((TSID) => over(IDS, (id) => read(new TSID(BigInt(id)).toStringWithFormat(theirs)))),
        ],
        [
          `decode ${format}: tsid-ts`,
          peer((TSID) =>
            over(
              BIGINTS.map((id) => new TSID(id).toStringWithFormat(theirs)),
              (text) => read(TSID.fromString(text, theirs).toBigInt().toString()),
            ),
          ),
        ],
      ];
    }),
  ),

  toPublicId: ours((ids) => over(IDS, (id) => read(ids.toPublicId(id, 'ord'))), keys),
  fromPublicId: ours(
    (ids) =>
      over(
        IDS.map((id) => ids.toPublicId(id, 'ord')),
        (text) => read(ids.fromPublicId(text, 'ord')),
      ),
    keys,
  ),
  'toPublicId: sqids'() {
    const codec = sqids();
    return over(HALVES, (halves) => read(codec.encode(halves)));
  },
  'fromPublicId: sqids'() {
    const codec = sqids();
    return over(
      HALVES.map((halves) => codec.encode(halves)),
      (text) => codec.decode(text),
    );
  },
  // Many tokens decode to the same numbers, so its README says to encode again and compare.
  'checked fromPublicId: sqids'() {
    const codec = sqids();
    const tokens = HALVES.map((halves) => codec.encode(halves));
    return over(tokens, (text) => codec.encode(codec.decode(text)) === text);
  },
};
