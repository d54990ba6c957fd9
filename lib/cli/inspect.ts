import { layoutOf } from '../format/codec.js';
import type { SnowflakeParts } from '../format/layout.js';
import type { SnowflakeCodecOptions } from '../options/types.js';
import { createCodec } from '../worker-id/create.js';
import { describeId } from './diagram.js';
import type { Output } from './output.js';
import { readIds } from './read-ids.js';

export async function* inspect(
  options: SnowflakeCodecOptions,
  operands: string[],
  json = false,
): AsyncGenerator<Output, void, void> {
  const codec = createCodec(options);
  const layout = layoutOf(codec);
  yield* readIds(operands, layout, (id) => {
    const parts = codec.parse(id);
    return json ? `{${jsonFields(id, parts)}}\n` : `${describeId(layout, id, parts)}\n`;
  });
}

/** Written out, because `JSON.stringify` would take most of the time of a long list. */
function jsonFields(id: string, parts: SnowflakeParts): string {
  const { timestamp, datacenterId, workerId, sequence, shard } = parts;
  return (
    `"id":"${id}","timestamp":${timestamp},"datacenterId":${datacenterId},` +
    `"workerId":${workerId},"sequence":${sequence}${shard === undefined ? '' : `,"shard":${shard}`}`
  );
}
