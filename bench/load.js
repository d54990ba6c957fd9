// Long runs, one to a process: `node --expose-gc bench/load.js <name>` prints its result as JSON.
import { setImmediate as turn } from 'node:timers/promises';
import { memoryLease, PEERS, service } from './subjects.js';

const WIDE = { layout: { timestampBits: 41, workerBits: 4, sequenceBits: 18 } };
let sum = 0;

function perSecond(ids, count) {
  const startMs = performance.now();
  for (let n = 0; n < count; n++) sum += ids.nextId().charCodeAt(18);
  return (count / (performance.now() - startMs)) * 1000;
}

function heapMb() {
  globalThis.gc();
  return process.memoryUsage().heapUsed / 2 ** 20;
}

/** 100 calls in each turn of the event loop for 3 s, so that timestamps are saved and renewals run. */
async function tail(ids) {
  const samples = new Float64Array(2e6);
  let count = 0;
  for (const endMs = performance.now() + 3000; performance.now() < endMs;) {
    const turnEndMs = performance.now() + 0.25;
    for (let n = 0; n < 100; n++) {
      const startMs = performance.now();
      sum += ids.nextId().charCodeAt(18);
      samples[count++] = (performance.now() - startMs) * 1e6;
    }
    while (performance.now() < turnEndMs) await turn();
  }
  const sorted = samples.subarray(0, count).sort();
  return { median: sorted[count >> 1], p999: sorted[Math.floor(count * 0.999)] };
}

function duplicates(next) {
  const made = new BigUint64Array(1e6);
  let refusals = 0;
  for (let at = 0; at < made.length;) {
    try {
      made[at] = next();
      at++;
    } catch (error) {
      // flake-idgen throws until the next millisecond.
      if (++refusals > 1e7) throw error;
    }
  }
  return made.sort().filter((id, at) => id === made[at - 1]).length;
}

const RUNS = {
  async sustained() {
    const ids = await service();
    perSecond(ids, 4e5);
    return perSecond(ids, 8e6);
  },
  async wide() {
    const ids = await service(WIDE);
    perSecond(ids, 1e6);
    const beforeMb = heapMb();
    const singly = perSecond(ids, 1e8);
    const startMs = performance.now();
    for (let n = 0; n < 2e4; n++) for (const id of ids.nextIds(1000)) sum += id.charCodeAt(18);
    const inBatches = (2e7 / (performance.now() - startMs)) * 1000;
    return { singly, inBatches, beforeMb, afterMb: heapMb() };
  },
  'tail, host': async () => tail(await service()),
  'tail, lease': async () => tail(await service({ workerId: await memoryLease({ ttlMs: 1000 }) })),
  /** Bytes of heap for each ID that is kept, when one in a hundred of a burst is. */
  async kept() {
    const ids = await service(WIDE);
    perSecond(ids, 1e6);
    const kept = new Array(50_000).fill('');
    const beforeMb = heapMb();
    for (let n = 0; n < kept.length * 100; n++) kept[(n / 100) | 0] = ids.nextId();
    return ((heapMb() - beforeMb) * 2 ** 20) / kept.length;
  },
  /** Milliseconds for a million rows, by how their times lie. */
  async backfill() {
    const ids = await service({ layout: 'sharded' });
    const startMs = Date.UTC(2015, 0, 1);
    const spreads = {
      'in order, over ten years': (n) => startMs + n * 315_360,
      'in random order, over ten years': () => startMs + Math.floor(Math.random() * 3.1536e11),
      'all with one time': () => startMs,
    };
    return Object.entries(spreads).map(([name, timeOf]) => {
      const times = Array.from({ length: 1e6 }, (_, n) => new Date(timeOf(n)));
      const idAt = ids.backfill({ workerId: 1023 });
      const beforeMs = performance.now();
      for (const time of times) sum += idAt(time).charCodeAt(17);
      return [name, performance.now() - beforeMs];
    });
  },
  async duplicates() {
    const ids = await service();
    const peers = Object.entries(PEERS).map(([name, setup]) => [name, duplicates(setup())]);
    return {
      'nestjs-snowflake-id': duplicates(() => ids.nextBigInt()),
      ...Object.fromEntries(peers),
    };
  },
};

const result = await RUNS[process.argv[2]]();
if (Number.isNaN(sum)) throw new Error('An ID had too few digits.');
console.log(JSON.stringify(result));
