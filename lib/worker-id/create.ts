import { SnowflakeCodec } from '../generator/codec.js';
import { SnowflakeGenerator } from '../generator/generator.js';
import { boot } from './boot.js';
import type { Log, SnowflakeCodecOptions, SnowflakeOptions } from '../options/types.js';
import { processEnvironment } from '../options/environment.js';
import { readCodecSettings } from '../options/settings.js';

const warningsOnly: Log = { log: () => undefined, warn: (message) => console.warn(message) };

/**
 * A generator without Nest. It reads the same options and variables as the module, and claims its
 * worker ID in the same way.
 * @param log By default, warnings go to the console and the rest is dropped.
 * @example
 * const ids = await createGenerator({ workerId: 7 });
 * ids.nextId();
 * await ids.close();
 */
export async function createGenerator(
  options: SnowflakeOptions = {},
  log: Log = warningsOnly,
): Promise<SnowflakeGenerator> {
  return new SnowflakeGenerator(...(await boot(options, processEnvironment, log)));
}

/**
 * Reads and converts IDs without claiming a worker ID.
 * @example
 * createCodec({ layout: 'discord' }).parse('175928847299117063');
 */
export function createCodec(options: SnowflakeCodecOptions = {}): SnowflakeCodec {
  return new SnowflakeCodec(readCodecSettings(options, processEnvironment));
}
