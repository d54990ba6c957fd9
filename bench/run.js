// `npm run bench -- [section ...] [--chart]` prints Markdown tables. `--chart` redraws docs/speed.svg.
import { writeFileSync } from 'node:fs';
import { cpus } from 'node:os';
import { parseArgs } from 'node:util';
import { isInstalled } from '../test/support/servers.js';
import { CASES } from './cases.js';
import { chart } from './chart.js';
import { inChild, median } from './child.js';
import { timeCli } from './cli.js';
import { timeItems, timeReplies, timeRoutes, timeUnmarkedRoutes } from './route.js';
import { PEERS } from './subjects.js';

const { values, positionals } = parseArgs({
  options: { chart: { type: 'boolean' } },
  allowPositionals: true,
});

const timed = new Map();

/** Times cases in turn, so that a slow spell of the machine falls on all alike. */
function time(names, rounds = 1) {
  const fresh = names.filter((name) => !timed.has(name));
  const runs = Array.from({ length: rounds }, () => fresh.map((name) => inChild('time.js', name)));
  fresh.forEach((name, at) => timed.set(name, median(runs.map((run) => run[at]))));
}

const casesOf = (prefix) => Object.keys(CASES).filter((name) => name.startsWith(`${prefix}: `));
const fixed = (value, digits = 0) =>
  value.toLocaleString('en-US', { minimumFractionDigits: digits, maximumFractionDigits: digits });
const percent = (ratio) => `${fixed(ratio * 100)}%`;
const ns = (name) => fixed(timed.get(name), timed.get(name) < 20 ? 1 : 0);

function table(head, rows) {
  const line = (cells) => `| ${cells.join(' | ')} |`;
  console.log(`\n${[head, head.map(() => '---'), ...rows].map(line).join('\n')}`);
}

/** Each pair is one of our cases, and the prefix of the cases that it is held against. */
function against(pairs, rounds) {
  time([...new Set(pairs.flatMap(([ours, theirs]) => [ours, ...casesOf(theirs)]))], rounds);
  table(
    ['Work', 'ns', 'Against the fastest of', 'ns', 'Ratio'],
    pairs.map(([ours, theirs]) => {
      const [best] = casesOf(theirs).sort((a, b) => timed.get(a) - timed.get(b));
      return [ours, ns(ours), best, ns(best), `${fixed(timed.get(best) / timed.get(ours), 2)}x`];
    }),
  );
}

const SECTIONS = {
  headline() {
    const pairs = [
      ['nextId at one ID a tick', 'one ID a tick'],
      ['nextId at three IDs a tick', 'three IDs a tick'],
      ['nextId', 'string'],
      ['nextBigInt', 'bigint'],
      ['nextBigInt', 'clock'],
      ['parse', 'parse'],
    ];
    against(pairs, 3);
  },

  peers() {
    const duplicates = inChild('load.js', 'duplicates');
    const rows = [
      ['nestjs-snowflake-id', 'nextId at one ID a tick', 'nextId', 'nextBigInt'],
      ...Object.keys(PEERS).map((name) => [
        name,
        `one ID a tick: ${name}`,
        `string: ${name}`,
        `bigint: ${name}`,
      ]),
    ];
    time(rows.flatMap(([, ...cases]) => cases));
    table(
      [
        'Library',
        'One string a tick, ns',
        'Strings in a burst, ns',
        'Bigints in a burst, ns',
        'Duplicates in a million',
      ],
      rows.map(([name, ...cases]) => [name, ...cases.map(ns), fixed(duplicates[name])]),
    );
    if (!values.chart) return;
    const bars = rows.map(([name, single, burst]) => ({
      name,
      ns: [single, burst].map((it) => timed.get(it)),
    }));
    writeFileSync('docs/speed.svg', chart(bars.sort((a, b) => a.ns[0] - b.ns[0])));
  },

  calls() {
    const variants = Object.keys(CASES).filter((name) => name.startsWith('nextId, '));
    against([
      ...variants.map((name) => [name, 'string']),
      ...Object.keys(CASES)
        .filter((name) => name.endsWith('shard key'))
        .map((name) => [name, 'no key']),
      ['nextNumber', 'number'],
      ['nextIds(1000)', 'string'],
      ['fill of 1,000', 'bigint'],
      ['nextIdAsync', 'await'],
    ]);
  },

  helpers() {
    const codings = Object.keys(CASES).filter((name) => /^(en|de)code \w+$/.test(name));
    const names = ['isValid', 'compare', ...codings, 'toPublicId', 'fromPublicId'];
    against([
      ...names.map((name) => [name, name]),
      ['fromPublicId', 'checked fromPublicId'],
      ['parse in /browser', 'parse'],
    ]);
  },

  load() {
    const sustained = inChild('load.js', 'sustained');
    const { singly, inBatches, beforeMb, afterMb } = inChild('load.js', 'wide');
    const tail = (name) => {
      const { median, p999 } = inChild('load.js', name);
      return `${fixed(p999)} ns (median ${fixed(median)})`;
    };
    table(
      ['Under load', 'Result'],
      [
        [
          'A sustained loop on classic',
          `${fixed(sustained)} a second, ${fixed(sustained / 40_960, 1)}% of its ceiling`,
        ],
        [
          '100 million calls of nextId, with 18 sequence bits',
          `${fixed(singly / 1e6, 1)} million a second`,
        ],
        ['Then 20 million IDs by nextIds(1000)', `${fixed(inBatches / 1e6, 1)} million a second`],
        ['The heap before and after those', `${fixed(beforeMb, 1)} MB, ${fixed(afterMb, 1)} MB`],
        [
          'The heap for each ID kept, one in a hundred of a burst',
          `${fixed(inChild('load.js', 'kept'))} bytes`,
        ],
        ['99.9th percentile, with saved timestamps', tail('tail, host')],
        ['99.9th percentile, with lease renewals', tail('tail, lease')],
      ],
    );
  },

  backfill() {
    const rows = inChild('load.js', 'backfill').map(([name, ms]) => [name, fixed(ms)]);
    table(['A million rows', 'ms'], rows);
  },

  async routes() {
    table(
      ['Route', 'CPU µs', "Of the no-op route's throughput"],
      (await timeRoutes()).map(({ name, cpuUs, ratio }) => [name, fixed(cpuUs), percent(ratio)]),
    );
    table(
      ['Items in a body', 'ns for each'],
      Object.entries(await timeItems()).map((cells) => cells.map((cell) => fixed(Number(cell)))),
    );
  },

  async replies() {
    table(
      ['Reply', 'CPU µs', "Of the no-op route's throughput", 'Peak MB', 'Peak MB, no-op'],
      (await timeReplies()).map(({ name, cpuUs, ratio, peakMb, noOpPeakMb }) => [
        name,
        fixed(cpuUs),
        percent(ratio),
        fixed(peakMb),
        fixed(noOpPeakMb),
      ]),
    );
  },

  async unmarked() {
    table(
      ['Route', 'CPU µs', 'Of the throughput without the module'],
      (await timeUnmarkedRoutes()).map(({ name, cpuUs, ratio }) => [
        name,
        fixed(cpuUs),
        percent(ratio),
      ]),
    );
  },

  async typeorm() {
    if (!isInstalled('postgresql')) return console.log('\nSkipped TypeORM: it needs PostgreSQL.');
    const { timeTypeOrm } = await import('./typeorm.js');
    table(
      ['Key', 'Method', 'ms for 10,000 rows', 'CPU ms'],
      (await timeTypeOrm()).map(({ name, method, ms, cpuMs }) => [
        name,
        method,
        fixed(ms),
        fixed(cpuMs),
      ]),
    );
  },

  boot() {
    const pairs = Array.from({ length: 21 }, () =>
      ['without', 'with'].map((arg) => inChild('boot.js', arg)),
    );
    const [empty, full] = [0, 1].map((at) => median(pairs.map((pair) => pair[at])));
    table(
      ['An empty Nest app, ms', 'With the module, ms', 'More'],
      [[fixed(empty), fixed(full), `${fixed((full / empty - 1) * 100)}%`]],
    );
  },

  cli() {
    const rows = [1e6, 1e7].flatMap((count) =>
      Object.entries(timeCli(count)).map(([name, { seconds, peakMb }]) => [
        name,
        fixed(count),
        fixed(seconds, 1),
        fixed(peakMb),
      ]),
    );
    table(['Command', 'IDs', 'Seconds', 'Peak MB'], rows.sort());
  },
};

const unknown = positionals.find((name) => !Object.hasOwn(SECTIONS, name));
if (unknown) throw new Error(`No section '${unknown}'. Use: ${Object.keys(SECTIONS).join(', ')}.`);
console.log(`Node ${process.version} on ${cpus().length} cores of ${cpus()[0].model}`);
for (const name of positionals.length > 0 ? positionals : Object.keys(SECTIONS))
  await SECTIONS[name]();
