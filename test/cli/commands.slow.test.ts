import { describe, expect, it } from '@jest/globals';
import { once } from 'node:events';
import { readdirSync, readFileSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { createInterface } from 'node:readline';
import { setTimeout as sleep } from 'node:timers/promises';
import { createCodec } from '../../lib/core.js';
import { isRising } from '../support/boot.js';
import { useCli } from './run-cli.js';

const { folder, start, cli } = useCli();

const ID = '175928847299117063';
const OTHER = '1541815603606036480';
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

  it('puts IDs on the shard of a key', async () => {
    const args = ['generate', '-n', '200', '--layout', 'sharded', '--shard-key'];
    const { lines } = await cli([...args, ID]);
    expect(isRising(lines)).toBe(true);
    expect(lines.map((id) => BigInt(id) % 64n)).toEqual(Array(200).fill(BigInt(ID) % 64n));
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
    for await (const id of createInterface(child.stdout)) {
      if (classic.parse(id).timestamp >= resumed) break;
      older++;
    }
    child.stdout.destroy();
    expect(older).toBeLessThan(50_000);
    expect(await ended).toEqual({ code: 0, stderr: '' });

    // The saved timestamp is written ahead of the clock, and only a release brings it back.
    const saved = join(state, 'nestjs-snowflake-id');
    const [, untilMs, clockMs] = readFileSync(join(saved, readdirSync(saved)[0]), 'utf8').split(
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

  it('shows the shard field', async () => {
    const parts = createCodec({ layout: 'sharded' }).parse(ID);
    const json = await cli(['inspect', '--layout', 'sharded', '--json', ID]);
    expect(JSON.parse(json.stdout)).toEqual({ id: ID, ...parts, shard: 7 });
    expect((await cli(['inspect', '--layout', 'sharded', ID])).stdout).toMatch(/└ shard 7\n/);
  });

  it('reads files, standard input and text, in the order given', async () => {
    writeFileSync(join(folder, 'orders.csv'), `Orders of 2025\nid,name\n${ID},Ann\n`);
    const args = ['inspect', '--json', '7', 'orders.csv', '-', `/orders/${OTHER}.pdf`];
    const { code, stderr, lines } = await cli(args, { input: '_id\n8\n' });
    expect({ code, stderr }).toEqual({ code: 0, stderr: '' });
    expect(idsIn(lines)).toEqual(['7', ID, '8', OTHER]);
  });

  it('names each damaged ID with its line and cause, and loses no good one', async () => {
    const damaged = [
      ['1.58549E+18', 'spreadsheet has rounded it'],
      ['1,58549E+18', 'spreadsheet has rounded it'],
      ['1,585,490,000,000,000,000', 'formatted as a number'],
      [`${ID}.0`, 'formatted as a number'],
      [`${ID}00`, 'too large for the 63 bits of layout classic'],
      [`-${ID}`, 'whole number from 0'],
      ['175928847299117O63', 'plain digits'],
    ];
    const input = [ID, ...damaged.map(([text]) => text), OTHER].join('\n');
    const { code, stderr, lines } = await cli(['inspect', '--json'], { input });
    expect(code).toBe(1);
    expect(idsIn(lines)).toEqual([ID, OTHER]);
    const messages = stderr.trim().split('\n');
    expect(messages).toHaveLength(damaged.length);
    damaged.forEach(([text, cause], at) => {
      expect(messages[at]).toContain(`Line ${at + 2}: '${text}'`);
      expect(messages[at]).toContain(cause);
    });
  });

  it('refuses a list that a spreadsheet cut to 15 digits, even after an exact list', async () => {
    const rounded = ['1541815603606030000', '1585490123456780000'];
    writeFileSync(join(folder, 'excel.csv'), `id,name\r\n${rounded.join(',Ann\r\n')},Bo\r\n`);
    const refusal = { code: 1, stderr: expect.stringMatching(/are rounded.*only 15 digits/) };
    expect(await cli(['inspect', ...rounded])).toMatchObject({ ...refusal, stdout: '' });
    const second = await cli(['inspect', '--json', ID, 'excel.csv']);
    expect(second).toMatchObject(refusal);
    expect(idsIn(second.lines)).toEqual([ID]);
  });

  it('shows a single ID that ends in zeros, with a warning', async () => {
    expect(await cli(['inspect', '1541815603606030000'])).toMatchObject({
      code: 0,
      stdout: expect.stringContaining('└ worker'),
      stderr: expect.stringContaining('may be rounded'),
    });
  });

  it.each(['', 'id,name\n7,Ann\n'])('fails when it finds no ID in %p', async (input) => {
    expect(await cli(['inspect'], { input })).toMatchObject({
      code: 1,
      stdout: '',
      stderr: expect.stringMatching(/No ID was found.* 15 or more digits/),
    });
  });

  it('answers as the input comes, also within an endless line', async () => {
    const { child, ended } = start(['inspect', '--json']);
    child.stdin.write(`${ID}\n`);
    expect(String((await once(child.stdout, 'data'))[0])).toContain(ID);
    child.stdin.write(`[${OTHER},${' '.repeat(2000)}`);
    expect(String((await once(child.stdout, 'data'))[0])).toContain(OTHER);
    child.stdin.end();
    expect(await ended).toEqual({ code: 0, stderr: '' });
  });

  it('names UTF-16 as the cause', async () => {
    const { code, stderr } = await cli(['inspect'], { input: Buffer.from(`${ID}\n`, 'utf16le') });
    expect({ code, stderr }).toEqual({ code: 1, stderr: expect.stringContaining('UTF-16') });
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
      '',
      'The time of a BIGINT column named id, in UTC:',
      expect.stringMatching(/^PostgreSQL +\(TIMESTAMP '2000-01-01 /),
      expect.stringMatching(/^MySQL +TIMESTAMP '2000-01-01 /),
    ]);
  });

  it('takes a custom layout as JSON', async () => {
    const layout = {
      timestampBits: 41,
      datacenterBits: 2,
      workerBits: 3,
      sequenceBits: 5,
      shardBits: 3,
    };
    const { stdout } = await cli(['layout', '--layout', JSON.stringify(layout)]);
    expect(stdout).toMatch(
      /custom, 54 bits\n.* sssss kkk\n[^]* 8 in each of 4 datacenters\nShards +up to 8\n[^]*number +no/,
    );
  });
});

describe('usage', () => {
  it('prints what the manual shows', async () => {
    const manual = readFileSync('docs/cli.md', 'utf8');
    const examples = [...manual.matchAll(/^\$ snowflake-id (.*)\n([^$`]*)/gm)];
    expect(examples).toHaveLength(4);
    for (const [, command, output] of examples) {
      expect((await cli(command.split(' '))).stdout.trim()).toBe(output.trim());
    }
  });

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
    [['generate', '--shard-key', '7'], /no shard field/],
    [['generate', '--layout', 'sharded', '--shard-key', ''], /Invalid shardKey/],
    [['leases'], /SNOWFLAKE_LEASE_URL is not set/],
    [['inspect', ''], /Argument 1/],
    [['inspect', 'missing.csv'], /'missing.csv' is not a file/],
    [['inspect', '.'], /directory/],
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
