// Real replicas against real servers, under faults.
// Usage: npm run chaos [seconds for each round] [a part of the rounds' names] [lease options as JSON]
import { setTimeout as sleep } from 'node:timers/promises';
import { DRIVERS } from '../../support/drivers.js';
import { isInstalled } from '../../support/servers.js';
import { startSentinel } from '../../worker-id/lease/losses.js';
import { FaultyStore } from './faulty-store.js';
import { Fleet } from './fleet.js';

const [seconds, only, overrides] = [
  Number(process.argv[2] ?? 40),
  process.argv[3] ?? '',
  JSON.parse(process.argv[4] ?? '{}'),
];
/** A round in which the replicas hardly ran has proved nothing. */
const LEAST_IDS_A_SECOND = 10_000;
/** With the short lease, slots change hands ten times as often. */
const LEASES = { 'default options': {}, 'a lease of 1 s': { ttlMs: 1000, graceMs: 5000 } };

/** Three replicas have two slots, so one is always waiting to take what looks free. */
async function onOneServer(driver, lease) {
  const store = await new FaultyStore().start(driver, 3);
  const fleet = new Fleet(store.replicas, { seconds, workerBits: 1, lease });
  await fleet.run(store.faults(fleet.ttlMs)).finally(() => store.stop());
  return fleet;
}

/** While there are two primaries, only slots that have long been free are safe, so it has 64. */
async function underSentinel(lease) {
  const sentinel = await startSentinel();
  const replicas = [1, 2, 3, 4, 5, 6].map(() => ({ store: { sentinelPort: sentinel.port } }));
  const fleet = new Fleet(replicas, { seconds, workerBits: 6, lease });
  async function failOver() {
    await fleet.allStarted();
    await sentinel.failOver();
    // Half of the replicas start again on the new primary, once the others look expired there.
    await sleep(9000);
    for (const { child } of replicas.slice(3)) child.kill('SIGKILL');
    await sleep(5000);
  }
  await fleet.run({ 'sentinel failover': failOver }).finally(() => sentinel.stop());
  return fleet;
}

const rounds = [['ioredis', 'Sentinel, default options', () => underSentinel(overrides)]];
for (const driver of ['ioredis', 'node-redis', 'pg', 'mysql2', 'mongodb']) {
  for (const [name, lease] of Object.entries(LEASES)) {
    rounds.push([driver, name, () => onOneServer(driver, { ...lease, ...overrides })]);
  }
}

let total = 0;
for (const [driver, name, run] of rounds) {
  const title = `${driver}, ${name}`;
  if (!title.includes(only)) continue;
  if (!isInstalled(DRIVERS[driver].needs)) {
    console.log(`${title}: skipped, because ${DRIVERS[driver].needs} is not installed`);
    continue;
  }
  const { checker, crashes, counts } = await run();
  const { issued, duplicates } = checker;
  console.log(`${title}: ${issued} IDs, ${duplicates} duplicates, ${crashes} crashes`);
  console.log(`  faults: ${JSON.stringify(counts)}`);
  const isIdle = issued < LEAST_IDS_A_SECOND * seconds;
  if (isIdle) console.log('  That is too few IDs to count.');
  if (duplicates > 0 || crashes > 0 || isIdle) process.exitCode = 1;
  total += issued;
}
console.log(`${total} IDs checked`);
