import { createReadStream, existsSync } from 'node:fs';
import { show } from '../format/error.js';
import { idFault, isId } from '../format/id.js';
import type { Layout } from '../format/layout.js';
import { IdFinder, minDigitsOf } from './find-ids.js';
import type { Output } from './output.js';
import { RoundingCheck } from './rounding.js';

/** Somewhere to look for IDs. */
interface Source {
  readonly chunks: AsyncIterable<string> | Iterable<string>;
  /** Whether it is a whole list. The IDs that are given as arguments form one list together. */
  readonly isList: boolean;
  /** The start of the message for a source with no ID. */
  readonly nothingFound: string;
  placeOf(line: number): string;
}

/** Prints each ID in the operands, which are IDs, files or other text, or in standard input. */
export async function* readIds(
  operands: string[],
  layout: Layout,
  print: (id: string) => string,
): AsyncGenerator<Output, void, void> {
  const ofArguments = new RoundingCheck();
  for (const [at, operand] of (operands.length > 0 ? operands : ['-']).entries()) {
    const source = sourceOf(operand, at + 1);
    if (source.isList) {
      const rounding = new RoundingCheck();
      yield* finish(ofArguments, print);
      yield* readSource(source, layout, rounding, print);
      yield* finish(rounding, print);
    } else {
      yield* readSource(source, layout, ofArguments, print);
    }
  }
  yield* finish(ofArguments, print);
}

function sourceOf(operand: string, position: number): Source {
  if (operand === '-') {
    return {
      chunks: process.stdin.setEncoding('utf8'),
      isList: true,
      nothingFound: 'No ID was found in the input.',
      placeOf: (line) => `Line ${line}`,
    };
  }
  if (!/^\d+$/.test(operand) && existsSync(operand)) {
    return {
      chunks: createReadStream(operand, 'utf8'),
      isList: true,
      nothingFound: `No ID was found in the file ${operand}.`,
      placeOf: (line) => `Line ${line} of ${operand}`,
    };
  }
  return {
    chunks: [operand],
    isList: false,
    nothingFound: `Argument ${position}: ${show(operand)} is not a file, and holds no ID.`,
    placeOf: () => `Argument ${position}`,
  };
}

async function* readSource(
  source: Source,
  layout: Layout,
  rounding: RoundingCheck,
  print: (id: string) => string,
): AsyncGenerator<Output, void, void> {
  const minDigits = minDigitsOf(layout.bits);
  let count = 0;
  for await (const candidates of new IdFinder(minDigits).find(source.chunks)) {
    count += candidates.length;
    let output = '';
    for (const { text, line } of candidates) {
      if (isId(text, layout.bits)) {
        for (const id of rounding.add(text)) output += print(id);
      } else {
        yield output;
        output = '';
        const cause = faultOf(text, layout);
        yield { fault: `${source.placeOf(line)}: ${show(text)} is not an ID. ${cause}` };
      }
    }
    yield output;
  }
  if (count === 0) {
    yield { fault: `${source.nothingFound} An ID is a number of ${minDigits} or more digits.` };
  }
}

function* finish(rounding: RoundingCheck, print: (id: string) => string): Generator<Output> {
  const { ids, warning } = rounding.judge();
  yield ids.map(print).join('');
  if (warning) yield { warning };
}

function faultOf(text: string, { name, bits }: Layout): string {
  if (/^\d+(?:[^a-z\d]\d+)+$/i.test(text)) {
    return 'It is formatted as a number, so it may be rounded. Export the ID column as text.';
  }
  if (/^[1-9]\d*$/.test(text)) {
    return `It is too large for the ${bits} bits of layout ${name}. Check --layout.`;
  }
  return idFault(text, bits);
}
