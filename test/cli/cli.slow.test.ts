import { afterAll, describe, expect, it } from '@jest/globals';
import { spawn } from 'node:child_process';
import { once } from 'node:events';
import { cpSync, mkdtempSync, readdirSync, readFileSync, rmSync, writeFileSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { basename, join } from 'node:path';
import { Readable } from 'node:stream';
import { text } from 'node:stream/consumers';
import { setTimeout as sleep } from 'node:timers/promises';
import { linesOf } from '../../lib/cli/id-list.js';
import { createCodec } from '../../lib/core.js';
import { isRising } from '../support/boot.js';

// The CLI runs from a copy with no node_modules above it, so it would fail if it loaded Nest.
const folder = mkdtempSync(join(tmpdir(), 'snowflake-cli-'));
cpSync('dist/esm', join(folder, 'dist/esm'), { recursive: true });
writeFileSync(join(folder, 'package.json'), '{ "type": "module" }');
const bin = join(folder, JSON.parse(readFileSync('package.json', 'utf8')).bin['snowflake-id']);
afterAll(() => rmSync(folder, { recursive: true }));

function start(args, env = {}) {
  const child = spawn(process.execPath, [bin, ...args], {
    env: { XDG_STATE_HOME: folder, SNOWFLAKE_NAMESPACE: basename(folder), ...env },
  });
  child.stdin.on('error', () => undefined);
  const ended = Promise.all([once(child, 'exit'), text(child.stderr)]);
  return { child, ended: ended.then(([[code], stderr]) => ({ code, stderr })) };
}

async function cli(args, { input = '', env = {} } = {}) {
  const { child, ended } = start(args, env);
  child.stdin.end(input);
  const stdout = await text(child.stdout);
  return { ...(await ended), stdout, lines: stdout.split('\n').slice(0, -1) };
}

const ID = '175928847299117063';
const classic = createCodec({ layout: 'classic' });
const idsIn = (lines) => lines.map((line) => JSON.parse(line).id);

describe('generate', () => {
  it('prints one ID by default', async () => {
    const { code, stdout, stderr } = await cli(['generate']);
    expect({ code, stderr }).toEqual({ code: 0, stderr: '' });
    expect(stdout).toMatch(/^\d{19}\n$/);
  });

  it('prints rising IDs under the environment’s settings, which flags override', async () => {
    const env = { SNOWFLAKE_WORKER_ID: '9', SNOWFLAKE_LAYOUT: 'safe53' };
    const before = Date.now();
    const flags = ['--layout', 'twitter', '--epoch', '2024-01-01'];
    const { lines } = await cli(['generate', '--count', '10001', ...flags], { env });
    expect(lines).toHaveLength(10_001);
    expect(isRising(lines)).toBe(true);
    const parts = createCodec({ layout: 'twitter', epoch: '2024-01-01' }).parse(lines[0]);
    expect(parts.workerId).toBe(9);
    expect(parts.timestamp).toBeGreaterThanOrEqual(before);
    expect(parts.timestamp).toBeLessThanOrEqual(Date.now());
  });

  it('waits for a slow reader, holds its worker ID, and releases it on a closed pipe', async () => {
    const state = join(folder, 'closed-pipe');
    const env = { SNOWFLAKE_WORKER_ID: '20-21', XDG_STATE_HOME: state };
    const { child, ended } = start(['generate', '-n', '1000000000'], env);
    await once(child.stdout, 'readable');

    const other = await cli(['generate'], { env: { SNOWFLAKE_WORKER_ID: '20-21' } });
    expect(classic.parse(other.lines[0]).workerId).toBe(21);
    await sleep(100);

    // IDs made without regard for the reader would all be older than this, for megabytes.
    const resumed = Date.now();
    let older = 0;
    for await (const lines of linesOf(child.stdout)) {
      if (lines.some((id) => classic.parse(id).timestamp >= resumed)) break;
      older += lines.length;
    }
    expect(older).toBeLessThan(50_000);
    expect(await ended).toEqual({ code: 0, stderr: '' });

    // A mark is written ahead of the clock, and only a release brings it back.
    const marks = join(state, 'nestjs-snowflake-id');
    const [, untilMs, clockMs] = readFileSync(join(marks, readdirSync(marks)[0]), 'utf8').split(
      ' ',
    );
    expect(untilMs - clockMs).toBeLessThanOrEqual(1);
  });
});

describe('inspect', () => {
  it('draws the fields', async () => {
    expect((await cli(['inspect', '--layout', 'discord', ID])).lines).toEqual([
      '175928847299117063 (discord)',
      '000000100111000100000110010110101100000100 00001 00000 000000000111',
      '│                                          │     │     └ sequence 7',
      '│                                          │     └ worker 0',
      '│                                          └ datacenter 1',
      '└ timestamp 2016-04-30T11:18:25.796Z (1462015105796)',
      '',
    ]);
  });

  it('prints the ID and the fields of parse as JSON', async () => {
    const { lines } = await cli(['inspect', '--json', ID, '7']);
    expect(lines.map((line) => JSON.parse(line))).toEqual(
      [ID, '7'].map((id) => ({ id, ...classic.parse(id) })),
    );
  });

  it('reads a pasted or exported list', async () => {
    const input = `\ufeff"order_id"\r\n1\r\n\r\n  2\t\n"3",\n'4'\r="5"\n'6\n;;\n“7”\n\u00a08`;
    const { code, stderr, lines } = await cli(['inspect', '--json'], { input });
    expect({ code, stderr }).toEqual({ code: 0, stderr: '' });
    expect(idsIn(lines).join(' ')).toBe('1 2 3 4 5 6 7 8');
  });

  it('names each bad line and its cause, and loses no good one', async () => {
    const input = 'valid\n1\n1.58549E+18\n1,58549E+18\n1,585,490,000\n2,Ann\nid\n3\n4.0';
    const { code, stderr, lines } = await cli(['inspect', '--json'], { input });
    expect(code).toBe(1);
    expect(idsIn(lines)).toEqual(['1', '3']);
    expect(stderr.trim().split('\n')).toEqual(
      [
        /Line 1: 'valid' .* whole number/,
        /Line 3: '1.58549E\+18' .* spreadsheet has rounded it/,
        /Line 4: .* spreadsheet has rounded it/,
        /Line 5: .* formatted as a number/,
        /Line 6: .* no other columns/,
        /Line 7: 'id'/,
        /Line 9: .* formatted as a number/,
      ].map((pattern) => expect.stringMatching(pattern)),
    );
  });

  it('answers as lines come, and refuses an endless one without waiting for its end', async () => {
    const { child, ended } = start(['inspect', '--json']);
    child.stdin.write(`${ID}\n`);
    expect(String((await once(child.stdout, 'data'))[0])).toContain(ID);
    child.stdin.write('1'.repeat(2000));
    expect(await ended).toEqual({ code: 1, stderr: expect.stringMatching(/Line 2 is over 1000/) });
  });

  it('names UTF-16 as the cause', async () => {
    const { code, stderr } = await cli(['inspect'], { input: Buffer.from(`${ID}\n`, 'utf16le') });
    expect({ code, stderr }).toEqual({ code: 1, stderr: expect.stringContaining('UTF-16') });
  });

  it('finds the same lines wherever the input is cut', async () => {
    const bytes = Buffer.from('\ufeff1\r\n22\r\r\n3\n4');
    for (let cut = 1; cut < bytes.length; cut++) {
      const input = Readable.from([bytes.subarray(0, cut), bytes.subarray(cut)], {
        objectMode: false,
        highWaterMark: 1,
      });
      const found = [];
      for await (const lines of linesOf(input)) found.push(...lines);
      expect(found).toEqual(['\ufeff1', '22', '', '3', '4']);
    }
  });
});

describe('range', () => {
  it('prints the bounds, as lines or as JSON', async () => {
    const bounds = classic.rangeOf(new Date('2025-01-01'), new Date('2025-01-02T10:00Z'));
    const plain = await cli(['range', '2025-01-01', '2025-01-02T12:00+02:00']);
    expect(plain.lines).toEqual([bounds.min, bounds.max]);
    const json = await cli(['range', '--json', '1735689600000', '2025-01-02T10:00Z']);
    expect(JSON.parse(json.stdout)).toEqual(bounds);
  });
});

describe('layout', () => {
  it('draws a preset and gives its limits', async () => {
    expect((await cli(['layout', '--layout', 'safe53'])).lines).toEqual([
      'safe53, 53 bits',
      'tttttttttttttttttttttttttttttttt ssssssssssssssss wwwww',
      '│                                │                └ worker (5 bits)',
      '│                                └ sequence (16 bits)',
      '└ timestamp (32 bits)',
      '',
      'Epoch                     2000-01-01T00:00:00.000Z (946684800000)',
      'Last date                 2136-02-07T06:28:15.999Z',
      'Tick                      1,000 ms',
      'Workers                   32',
      'IDs per second            65,536 for each worker',
      'Fits a JavaScript number  yes',
    ]);
  });

  it('takes a custom layout as JSON', async () => {
    const layout = { timestampBits: 41, datacenterBits: 2, workerBits: 3, sequenceBits: 8 };
    const { stdout } = await cli(['layout', '--layout', JSON.stringify(layout)]);
    expect(stdout).toMatch(/custom, 54 bits[^]* 8 in each of 4 datacenters[^]*number +no/);
  });
});

describe('usage', () => {
  it('prints help', async () => {
    expect(await cli(['generate', '--help'])).toMatchObject({
      code: 0,
      stdout: expect.stringMatching(/^Usage: snowflake-id/),
    });
  });

  it.each([
    [[], /Give a command/],
    [['toString'], /Invalid command: 'toString'/],
    [['generate', '--cuont', '5'], /--cuont/],
    [['generate', '5'], /generate \[--count <n>\]/],
    [['inspect', '--count', '5'], /inspect \[--json\]/],
    [['generate', '--count', '1e3'], /Invalid --count: '1e3'/],
    [['inspect', ''], /Argument 1/],
    [['layout', '--layout', '{a:1}'], /as JSON/],
    [['range', '2025-01-01T00:00', '2025-01-02'], /<from>.*no zone/],
    [['range', '1999-01-01', '1999-01-02'], /no IDs in that span/],
  ])('fails on %p with a message and no stack', async (args, message) => {
    const { code, stdout, stderr } = await cli(args);
    expect({ code, stdout }).toEqual({ code: 1, stdout: '' });
    expect(stderr).toMatch(message);
    expect(stderr).not.toMatch(/^ +at /m);
  });
});
