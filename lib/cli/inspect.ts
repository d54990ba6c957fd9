import { layoutOf } from '../format/codec.js';
import type { SnowflakeCodec } from '../generator/codec.js';
import { show } from '../format/error.js';
import { idFault } from '../format/id.js';
import { describeId } from './diagram.js';
import { cellOf, isHeader, linesOf } from './id-list.js';

/** Text for standard output, or a fault that fails the command but does not stop it. */
export type Output = string | { readonly fault: string };

/** Describes the IDs in `args`, or with none, those on standard input. */
export async function* inspect(
  codec: SnowflakeCodec,
  args: string[],
  json = false,
): AsyncGenerator<Output, void, void> {
  const isList = args.length === 0;
  let number = 0;
  let hasBegun = false;
  for await (const lines of isList ? linesOf(process.stdin) : [args]) {
    let text = '';
    for (const line of lines) {
      number++;
      const id = cellOf(line);
      if (isList && id === '') continue;
      if (codec.isValid(id)) {
        text += json ? toJson(codec, id) : describeId(layoutOf(codec), id, codec.parse(id));
      } else if (!isList || hasBegun || !isHeader(id)) {
        yield text;
        text = '';
        const place = `${isList ? 'Line' : 'Argument'} ${number}`;
        yield { fault: `${place}: ${show(id)} is not an ID. ${faultOf(id, layoutOf(codec).bits)}` };
      }
      hasBegun = true;
    }
    yield text;
  }
}

/** Written out, because `JSON.stringify` would take most of the time of a long list. */
function toJson(codec: SnowflakeCodec, id: string): string {
  const { timestamp, datacenterId, workerId, sequence } = codec.parse(id);
  return (
    `{"id":"${id}","timestamp":${timestamp},"datacenterId":${datacenterId},` +
    `"workerId":${workerId},"sequence":${sequence}}\n`
  );
}

function faultOf(cell: string, bits: number): string {
  if (/^\d{1,3}([,. '\u00a0\u202f]\d{3})+$|^\d+[.,]0+$/.test(cell)) {
    return 'It is formatted as a number, so it may be rounded. Export the ID column as text.';
  }
  if (/[\s,;|]/.test(cell) && !/^\d,\d+e\S+$/i.test(cell)) {
    return 'Give one ID a line, with no other columns.';
  }
  return idFault(cell, bits);
}
