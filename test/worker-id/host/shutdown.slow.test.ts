import { writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { setTimeout as sleep } from 'node:timers/promises';
import { expect } from '@jest/globals';
import { fault, isRising } from '../../support/boot.js';
import { BORROWING, hostTest as test } from '../../support/host.js';

const inNest = true;

test('work that drains gets IDs below those of the next process', async (host) => {
  const old = await host.start({ workerId: 1 }, { inNest });
  await old.call('shutDown');
  const untilMs = host.savedUntilMs();
  const first = await (await host.start({ workerId: 1 })).call('take', 1);
  const drained = await old.call('take', 10_000);
  expect(drained.timestamp).toBeLessThan(untilMs);
  expect(isRising([...drained.list, ...first.list])).toBe(true);
  await expect(old.call('take', 100_000)).rejects.toEqual(fault('CLOSED'));
});

test('the tail of an idle app has the time of its shutdown', async (host) => {
  const child = await host.start({}, { inNest });
  await child.call('take', 1);
  await sleep(2500);
  const shutdownMs = Date.now();
  await child.call('shutDown');
  expect((await child.call('take', 1)).timestamp).toBeGreaterThanOrEqual(shutdownMs);
});

test('with a read-only disk, the lock is kept until the clock has passed the tail', async (host) => {
  const file = join(host.folder, 'file');
  writeFileSync(file, '');
  const env = { XDG_STATE_HOME: file, TMPDIR: file, TEMP: file };
  const options = { ...BORROWING, workerId: 1 };
  const old = await host.start(options, { env, inNest });
  const burst = await old.call('take', 16_000);
  await old.call('shutDown');
  const next = await host.run(options, 1, { env });
  const drained = await old.call('take', 40);
  expect(isRising([...burst.list, ...drained.list, ...next.list])).toBe(true);
});

test('a process that boots again at once keeps its worker ID, with either layout', async (host) => {
  const printed = await host.evaluate(
    `import { createGenerator } from 'nestjs-snowflake-id/core';
     const [workers, list] = [new Set(), []];
     for (const layout of ['sharded', 'classic', 'classic', 'sharded']) {
       const ids = await createGenerator({ layout, onSequenceExhausted: 'borrow-future' });
       workers.add(ids.workerId);
       list.push(...ids.nextIds(5000).map(BigInt));
       await ids.close();
     }
     console.log(workers.size, list.every((id, at) => at === 0 || id > list[at - 1]));`,
  );
  expect(printed).toBe('1 true');
});
