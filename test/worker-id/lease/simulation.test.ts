import { spawnSync } from 'node:child_process';
import { expect, it } from '@jest/globals';

function simulate(schedules, setup) {
  const args = ['test/worker-id/lease/simulation.js', schedules, setup];
  return JSON.parse(spawnSync(process.execPath, args, { encoding: 'utf8' }).stdout);
}

it.each(['durable', 'forgetful'])(
  'finds no duplicate in 1,500 schedules on a %s store',
  (setup) => {
    const result = simulate(1500, setup);
    expect(result).toMatchObject({ seedsWithDuplicates: [], inversions: 0 });
    expect(result.issued).toBeGreaterThan(100_000);
  },
);

it.each(['without-window-check', 'without-floor'])('finds duplicates %s', (setup) => {
  expect(simulate(100, setup).seedsWithDuplicates.length).toBeGreaterThan(10);
});
