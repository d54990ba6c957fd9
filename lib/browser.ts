// The `/browser` entry point: reads IDs, and imports nothing from Node.
import { IdCodec } from './format/codec.js';
import type { Layout, LayoutField } from './format/layout.js';
import { readLayout } from './options/read-layout.js';
import { OptionBag } from './options/setting.js';
import type { SnowflakeCodecOptions } from './options/types.js';

export type { IdCodec as SnowflakeCodec } from './format/codec.js';
export type { SnowflakeEncoding } from './format/encoding.js';
export { SnowflakeError, type SnowflakeErrorCode } from './format/error.js';
export type { SnowflakeIdInput } from './format/id.js';
export type { LayoutField, SnowflakeParts } from './format/layout.js';
export type { LayoutName, LayoutOptions } from './format/presets.js';
export type { SnowflakeRange } from './format/range.js';
export { LAYOUT_NAMES } from './options/read-layout.js';

/** The server's `layout` and `epoch`. */
export type BrowserOptions = Pick<SnowflakeCodecOptions, 'layout' | 'epoch'>;

/**
 * Reads, checks, compares and encodes IDs with the same code as the server.
 * @example
 * createCodec({ layout: 'discord' }).parse('175928847299117063');
 */
export function createCodec(options: BrowserOptions = {}): IdCodec {
  return new IdCodec(layoutFrom(options));
}

/** A layout's epoch, tick length and fields from high bits to low, for a page that draws an ID. */
export function describeLayout(options: BrowserOptions = {}): {
  epoch: number;
  timeUnitMs: number;
  fields: LayoutField[];
} {
  const { epoch, timeUnitMs, fields } = layoutFrom(options);
  return { epoch, timeUnitMs, fields };
}

function layoutFrom(options: BrowserOptions): Layout {
  const bag = new OptionBag(options, ['layout', 'epoch']);
  return readLayout(bag.get('layout'), bag.get('epoch'));
}
