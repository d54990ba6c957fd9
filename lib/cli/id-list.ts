import type { Readable } from 'node:stream';
import { SnowflakeError } from '../format/error.js';

const MAX_LINE_LENGTH = 1000;

/** The lines of each chunk. Unlike `readline`, it never holds more than a chunk and a short line. */
export async function* linesOf(input: Readable): AsyncGenerator<string[]> {
  let rest = '';
  let count = 0;
  for await (const chunk of input.setEncoding('utf8') as AsyncIterable<string>) {
    if (chunk.includes('\0')) {
      throw unreadable('The input is UTF-16 or binary. Save it as UTF-8 text, one ID a line.');
    }
    // A CR at the very end stays behind, since its LF may be in the next chunk.
    const lines = (rest + chunk).split(/\r\n|\n|\r(?!$)/);
    const tooLong = lines.findIndex((line) => line.length > MAX_LINE_LENGTH);
    if (tooLong >= 0) {
      yield lines.slice(0, tooLong);
      const place = `Line ${count + tooLong + 1}`;
      throw unreadable(`${place} is over ${MAX_LINE_LENGTH} characters. Give one ID a line.`);
    }
    rest = lines.pop()!;
    count += lines.length;
    yield lines;
  }
  yield [rest];
}

function unreadable(message: string): SnowflakeError {
  return new SnowflakeError('INVALID_ARGUMENT', message);
}

/** A line without what pasting and exporting put around a value. `\s` takes in the BOM. */
export function cellOf(line: string): string {
  if (/^\d+$/.test(line)) return line;
  return (
    line
      // Empty columns, and the comma of a pasted array.
      .replace(/^[\s,;\u200b]+|[\s,;\u200b]+$/g, '')
      // Quotes, and the two ways to make a spreadsheet keep text: ="1" and '1.
      .replace(/^=?["'`“‘](.*)["'`”’]$|^'(.*)$/, '$1$2')
      .trim()
  );
}

/** Whether a cell names a column of IDs, as `id`, `order_id`, `Order ID` and `orderId` do. */
export function isHeader(cell: string): boolean {
  return /^([a-z][\w .-]*[_ .-])?id(s|_str)?$/i.test(cell) || /^[a-zA-Z]+I[dD]s?$/.test(cell);
}
