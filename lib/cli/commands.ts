import { parseArgs } from 'node:util';
import { layoutOf } from '../format/codec.js';
import { invalidArgument, invalidOption } from '../format/error.js';
import type { SnowflakeCodecOptions } from '../options/types.js';
import { createCodec } from '../worker-id/create.js';
import { describeLayout } from './diagram.js';
import { generate } from './generate.js';
import { HELP } from './help.js';
import { inspect } from './inspect.js';
import { leases } from './leases.js';
import type { Output } from './output.js';
import { range } from './range.js';

const FLAGS = {
  help: { type: 'boolean', short: 'h' },
  layout: { type: 'string' },
  epoch: { type: 'string' },
  count: { type: 'string', short: 'n' },
  'shard-key': { type: 'string' },
  json: { type: 'boolean' },
} as const;

/** What each command takes besides `--layout` and `--epoch`. */
const COMMANDS: Record<string, { usage: string; flags: string[]; operands: number | 'any' }> = {
  generate: {
    usage: '[--count <n>] [--shard-key <key>]',
    flags: ['count', 'shard-key'],
    operands: 0,
  },
  inspect: { usage: '[--json] [<id or file>...]', flags: ['json'], operands: 'any' },
  range: { usage: '[--json] <from> <to>', flags: ['json'], operands: 2 },
  leases: { usage: '[--json]', flags: ['json'], operands: 0 },
  layout: { usage: '[--layout <layout>]', flags: [], operands: 0 },
};

/** Gives what a command line prints, a piece at a time. */
export async function* run(args: string[]): AsyncGenerator<Output, void, void> {
  const { values, positionals } = parseArgs({ args, options: FLAGS, allowPositionals: true });
  const [command, ...operands] = positionals;
  const { help, layout, epoch, ...flags } = values;
  if (help || command === 'help') return yield HELP;
  checkUsage(command, Object.keys(flags), operands.length);

  const options = { layout: readLayoutFlag(layout), epoch };
  if (command === 'generate') yield* generate(options, flags.count, flags['shard-key']);
  else if (command === 'inspect') yield* inspect(options, operands, flags.json);
  else if (command === 'range') yield range(options, operands, flags.json);
  else if (command === 'leases') yield await leases(layoutOf(createCodec(options)), flags.json);
  else yield describeLayout(layoutOf(createCodec(options)));
}

function checkUsage(command: string | undefined, flags: string[], operands: number): void {
  if (command === undefined) throw usageError(`Give a command.\n\n${HELP.trimEnd()}`);
  if (!Object.hasOwn(COMMANDS, command)) {
    throw invalidArgument('command', command, `Use one of: ${Object.keys(COMMANDS).join(', ')}.`);
  }
  const takes = COMMANDS[command];
  const hasOtherFlag = flags.some((flag) => !takes.flags.includes(flag));
  if (hasOtherFlag || (takes.operands !== 'any' && operands !== takes.operands)) {
    throw usageError(`Wrong arguments for ${command}. Use: snowflake-id ${command} ${takes.usage}`);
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
