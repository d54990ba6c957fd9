// One replica of the chaos run: issues IDs without rest, and reports them as runs of neighbours.
import { setTimeout as sleep } from 'node:timers/promises';
import { createGenerator } from 'nestjs-snowflake-id/core';
import { DRIVERS } from '../../support/drivers.js';
import { connectBySentinel } from '../../worker-id/lease/losses.js';

const { driver, url, sentinelPort, options, lease } = JSON.parse(process.argv[2]);
process.on('disconnect', () => process.exit());

let ids;
try {
  const connection = sentinelPort
    ? connectBySentinel(sentinelPort)
    : await DRIVERS[driver].connect(url);
  const workerId = connection.lease(lease);
  ids = await createGenerator({ ...options, workerId }, { log() {}, warn() {} });
} catch (error) {
  // Refusing to boot is a right answer to a fault. Anything else is the run's to report.
  process.exit(error.name === 'SnowflakeError' || error.code ? 0 : 1);
}
process.on('SIGTERM', () => void ids.close().then(() => process.exit()));

for (;;) {
  const runs = [];
  try {
    for (let count = 0, previous = -2n; count < 4096; count++) {
      const id = ids.nextBigInt();
      if (id === previous + 1n) runs.at(-1)[1]++;
      else runs.push([id, 1]);
      previous = id;
    }
  } catch (error) {
    if (error.name !== 'SnowflakeError') throw error;
    await sleep(20);
  }
  process.send(runs);
  await sleep(1);
}
