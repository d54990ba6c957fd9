import { spawnSync } from 'node:child_process';
import { expect, it } from '@jest/globals';

function simulate(schedules, setup) {
  const args = ['test/worker-id/lease/simulation.js', schedules, setup];
  return JSON.parse(spawnSync(process.execPath, args, { encoding: 'utf8' }).stdout);
}

it.each([
  'durable',
  'lost-writes',
  'no-incarnation',
  'two-primaries',
  'clones',
  'named',
  'store-clock',
])('finds no duplicate in 300 schedules: %s', (setup) => {
  const result = simulate(300, setup);
  expect(result).toMatchObject({ seedsWithDuplicates: [], inversions: 0 });
  expect(result.issued).toBeGreaterThan(50_000);
});

it.each([
  'without-window-check',
  'without-floor',
  'without-own-floor',
  'without-long-free-slots',
  'without-own-tokens',
  'without-host-clock',
])('finds duplicates %s', (setup) => {
  expect(simulate(150, setup).seedsWithDuplicates).not.toEqual([]);
});
