import { layoutOf } from '../format/codec.js';
import type { SnowflakeShardOptions } from '../format/shard.js';
import type { SnowflakeGenerator } from '../generator/generator.js';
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
    const isLeased = ids.status().lease !== null;
    for (; left > 0; left -= batch) {
      const size = Math.min(left, batch);
      const made = isLeased ? await oneByOne(ids, size, shard) : ids.nextIds(size, shard);
      yield `${made.join('\n')}\n`;
    }
  } finally {
    await ids.close();
  }
}

/** Unlike `nextIds`, this lets a lease renew, and waits when its timestamps are used up. */
async function oneByOne(
  ids: SnowflakeGenerator,
  count: number,
  shard: SnowflakeShardOptions | undefined,
): Promise<string[]> {
  const made: string[] = [];
  while (made.length < count) made.push(await ids.nextIdAsync(shard));
  return made;
}
