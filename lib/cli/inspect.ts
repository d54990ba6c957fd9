import { layoutOf } from '../format/codec.js';
import { SnowflakeError } from '../format/error.js';
import type { SnowflakeParts } from '../format/layout.js';
import type { SnowflakeCodecOptions } from '../options/types.js';
import { createCodec } from '../worker-id/create.js';
import { holderOf, type LeaseHolder } from '../worker-id/lease/holders.js';
import { describeId } from './diagram.js';
import { fetchHolders } from './leases.js';
import { type Output, printable } from './output.js';
import { readIds } from './read-ids.js';

export async function* inspect(
  options: SnowflakeCodecOptions,
  operands: string[],
  json = false,
): AsyncGenerator<Output, void, void> {
  const codec = createCodec(options);
  const layout = layoutOf(codec);
  let labelOf: LabelOf | undefined;
  try {
    const holders = await fetchHolders(layout);
    labelOf = holders && labelsOf(holders);
  } catch (error) {
    if (!(error instanceof SnowflakeError)) throw error;
    yield { warning: `Holders are not shown. ${error.message}` };
  }

  yield* readIds(operands, layout, (id) => {
    const parts = codec.parse(id);
    const label = labelOf?.(parts);
    if (json) {
      const holder = label === undefined ? '' : `,"holder":${printable(JSON.stringify(label))}`;
      return `{${jsonFields(id, parts)}${holder}}\n`;
    }
    const holder = label === undefined ? '' : `holder: ${printable(label ?? 'unknown')}\n`;
    return `${describeId(layout, id, parts)}${holder}\n`;
  });
}

/** The label of the holder that made an ID, or null if the store does not know. */
type LabelOf = (parts: SnowflakeParts) => string | null;

/** Groups the holders by worker ID, so that a large fleet does not slow a long list down. */
function labelsOf(holders: LeaseHolder[]): LabelOf {
  const byWorkerId: Record<number, LeaseHolder[] | undefined> = {};
  for (const holder of holders) (byWorkerId[holder.workerId] ??= []).push(holder);
  return (parts) => holderOf(byWorkerId[parts.workerId] ?? [], parts)?.label ?? null;
}

/** Written out, because `JSON.stringify` would take most of the time of a long list. */
function jsonFields(id: string, parts: SnowflakeParts): string {
  const { timestamp, datacenterId, workerId, sequence, shard } = parts;
  return (
    `"id":"${id}","timestamp":${timestamp},"datacenterId":${datacenterId},` +
    `"workerId":${workerId},"sequence":${sequence}${shard === undefined ? '' : `,"shard":${shard}`}`
  );
}
