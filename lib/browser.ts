// The `/browser` entry point: reads IDs, and imports nothing from Node.
import { IdCodec } from './format/codec.js';
import { readLayout } from './options/read-layout.js';
import { OptionBag } from './options/setting.js';
import type { SnowflakeCodecOptions } from './options/types.js';

export type { IdCodec as SnowflakeCodec } from './format/codec.js';
export type { SnowflakeEncoding } from './format/encoding.js';
export { SnowflakeError, type SnowflakeErrorCode } from './format/error.js';
export type { SnowflakeIdInput } from './format/id.js';
export type { SnowflakeParts } from './format/layout.js';
export type { LayoutName, LayoutOptions } from './format/presets.js';
export { LAYOUT_NAMES } from './options/read-layout.js';

/** The server's `layout` and `epoch`. */
export type BrowserOptions = Pick<SnowflakeCodecOptions, 'layout' | 'epoch'>;

/**
 * Reads, checks, compares and encodes IDs with the same code as the server.
 * @example
 * createCodec({ layout: 'discord' }).parse('175928847299117063');
 */
export function createCodec(options: BrowserOptions = {}): IdCodec {
  const bag = new OptionBag(options, ['layout', 'epoch']);
  return new IdCodec(readLayout(bag.get('layout'), bag.get('epoch')));
}
