import { layoutOf } from '../format/codec.js';
import { SnowflakeError } from '../format/error.js';
import { iso, readInstant } from '../format/instant.js';
import { refuse, setting } from '../options/setting.js';
import type { SnowflakeCodecOptions } from '../options/types.js';
import { createCodec } from '../worker-id/create.js';

export function range(options: SnowflakeCodecOptions, times: string[], json = false): string {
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
