import { setImmediate } from 'node:timers/promises';
import { layoutOf } from '../format/codec.js';
import { readInteger } from '../options/setting.js';
import type { SnowflakeCodecOptions } from '../options/types.js';
import { createGenerator } from '../worker-id/create.js';

export async function* generate(
  options: SnowflakeCodecOptions,
  count = '1',
  shardKey?: string,
): AsyncGenerator<string, void, void> {
  let left = readInteger({ name: '--count', value: count.trim() }, 0, Number.MAX_SAFE_INTEGER);
  const shard = shardKey === undefined ? undefined : { shardKey: shardKey.trim() };
  const ids = await createGenerator(options);
  try {
    // A batch that fits in one tick never waits long, however slow the layout.
    const batch = Math.min(layoutOf(ids).idsPerTick, 4096);
    for (; left > 0; left -= batch) {
      // Writing to a file never turns the event loop, and a lease needs it to renew.
      await setImmediate();
      await ids.ready();
      yield `${ids.nextIds(Math.min(left, batch), shard).join('\n')}\n`;
    }
  } finally {
    await ids.close();
  }
}
