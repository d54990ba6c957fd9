import { layoutOf } from '../format/codec.js';
import { parseArgs } from 'node:util';
import { invalidArgument, invalidOption, SnowflakeError } from '../format/error.js';
import { iso, readInstant } from '../format/instant.js';
import { readInteger, refuse, setting } from '../options/setting.js';
import { createCodec, createGenerator } from '../worker-id/create.js';
import type { SnowflakeCodecOptions } from '../options/types.js';
import { describeLayout } from './diagram.js';
import { HELP } from './help.js';
import { inspect, type Output } from './inspect.js';

const FLAGS = {
  help: { type: 'boolean', short: 'h' },
  layout: { type: 'string' },
  epoch: { type: 'string' },
  count: { type: 'string', short: 'n' },
  json: { type: 'boolean' },
} as const;

/** What each command takes besides `--layout` and `--epoch`. */
const COMMANDS = {
  generate: { usage: 'generate [--count <n>]', flag: 'count', least: 0, most: 0 },
  inspect: { usage: 'inspect [--json] [<id>...]', flag: 'json', least: 0, most: Infinity },
  range: { usage: 'range [--json] <from> <to>', flag: 'json', least: 2, most: 2 },
  layout: { usage: 'layout [--layout <layout>]', flag: undefined, least: 0, most: 0 },
};

/** Gives what a command line prints, a piece at a time. */
export async function* run(args: string[]): AsyncGenerator<Output, void, void> {
  const { values, positionals } = parseArgs({ args, options: FLAGS, allowPositionals: true });
  const [command, ...operands] = positionals;
  const { help, layout, epoch, ...flags } = values;
  if (help || command === 'help') return yield HELP;
  checkUsage(command, Object.keys(flags), operands.length);

  const options = { layout: readLayoutFlag(layout), epoch };
  if (command === 'generate') yield* generate(options, flags.count);
  else if (command === 'inspect') yield* inspect(createCodec(options), operands, flags.json);
  else if (command === 'range') yield range(options, operands, flags.json);
  else yield describeLayout(layoutOf(createCodec(options)));
}

function checkUsage(command: string | undefined, flags: string[], operands: number): void {
  if (command === undefined) throw usageError(`Give a command.\n\n${HELP.trimEnd()}`);
  if (!Object.hasOwn(COMMANDS, command)) {
    throw invalidArgument('command', command, `Use one of: ${Object.keys(COMMANDS).join(', ')}.`);
  }
  const { usage, flag, least, most } = COMMANDS[command as keyof typeof COMMANDS];
  if (flags.some((given) => given !== flag) || operands < least || operands > most) {
    throw usageError(`Wrong arguments for ${command}. Use: snowflake-id ${usage}`);
  }
}

function usageError(message: string): Error {
  return Object.assign(new Error(message), { code: 'USAGE' });
}

function readLayoutFlag(text: string | undefined): SnowflakeCodecOptions['layout'] {
  if (!text?.trimStart().startsWith('{')) return text;
  try {
    return JSON.parse(text) as SnowflakeCodecOptions['layout'];
  } catch {
    throw invalidOption('--layout', text, 'Write a custom layout as JSON, with quoted names.');
  }
}

async function* generate(
  options: SnowflakeCodecOptions,
  count = '1',
): AsyncGenerator<string, void, void> {
  const given = { name: '--count', value: count.trim() };
  let left = readInteger(given, 0, Number.MAX_SAFE_INTEGER);
  const ids = await createGenerator(options);
  try {
    // A batch within one tick's worth never waits long, however slow the layout.
    const batch = Math.min(layoutOf(ids).idsPerTick, 4096);
    for (; left > 0; left -= batch) yield `${ids.nextIds(Math.min(left, batch)).join('\n')}\n`;
  } finally {
    await ids.close();
  }
}

function range(options: SnowflakeCodecOptions, times: string[], json = false): string {
  const codec = createCodec(options);
  const [from, to] = ['<from>', '<to>'].map((name, at) => {
    const given = setting(name, times[at]) ?? { name, value: '' };
    return readInstant(given.value, (fix) => refuse(given, fix.replace('a Date, ', '')));
  });
  const { min, max } = codec.rangeOf(from, to);
  if (codec.compare(min, max) > 0) {
    const { name, epoch, lastMs } = layoutOf(codec);
    throw new SnowflakeError(
      'INVALID_ARGUMENT',
      `Layout ${name} has no IDs in that span. Use times from ${iso(epoch)} to ${iso(lastMs)}.`,
    );
  }
  return json ? `${JSON.stringify({ min, max })}\n` : `${min}\n${max}\n`;
}
