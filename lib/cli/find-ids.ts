import { SnowflakeError } from '../format/error.js';

/** Text that is an ID, or that was one before something damaged it. */
export interface Candidate {
  readonly text: string;
  readonly line: number;
}

/** A longer line is searched in pieces, so that memory stays constant. */
const MAX_LINE_LENGTH = 1000;
/** More than {@link numberPattern} matches or looks at, on either side of a position. */
const OVERLAP = 100;

/** A line with one word, in the quotes and punctuation that pasting and exporting put around it. */
const SINGLE_WORD = /^[\s="'`“‘]*([a-z\d]+)[\s"'`”’]*(?:[,;]\s*)?$/i;

/** The fewest digits that tell an ID from other numbers, such as Unix milliseconds with their 13. */
export function minDigitsOf(bits: number): number {
  return Math.max(Math.min(String(1n << BigInt(bits)).length - 2, 15), 1);
}

/** A long number that is no part of a word or of a fraction, in each way that programs write one. */
function numberPattern(minDigits: number): RegExp {
  // A colour code, %2C and \n separate words, though they end in a letter or a digit.
  const afterEscape = String.raw`(?<=\[[\d;]{1,16}m|%[\da-f]{2}|\\[nrt])`;
  const minus = String.raw`(?:(?<![-_])-)?`;
  const start = String.raw`(?:(?<![a-z\d]|\d\.|%(?=\d\d))|${afterEscape})${minus}`;
  const plain = String.raw`\d{${minDigits},20}(?:\.\d{1,20})?`;
  const scientific = String.raw`\d(?:[.,]\d{1,20}e\+?|e\+)1[3-9]`;
  const grouped = String.raw`\d{1,3}([,. '\u00a0\u202f])\d{3}(?:\1\d{3}){4,5}`;
  // JavaScript ends a bigint with n, and Java ends a long with L.
  const end = String.raw`(?=[nL]?(?![a-z\d]))`;
  return new RegExp(`(?=[-\\d])${start}(?:${plain}|${scientific}|${grouped})${end}`, 'gi');
}

/**
 * Finds IDs in any text, by one rule: an ID is a long number. In a plain list, which has nothing
 * but a number on each line below its header, a short number counts too.
 */
export class IdFinder {
  private readonly pattern: RegExp;
  private found: Candidate[] = [];
  private line = 1;
  private otherLines = 0;
  /** The end of the text, whose line is not complete yet, and how much of it has been searched. */
  private rest = '';
  private searched = 0;

  constructor(private readonly minDigits: number) {
    this.pattern = numberPattern(minDigits);
  }

  /** Gives the candidates of each chunk as soon as it arrives. */
  async *find(chunks: AsyncIterable<string> | Iterable<string>): AsyncGenerator<Candidate[]> {
    for await (const chunk of chunks) yield this.read(chunk);
    yield this.read('\n');
  }

  private read(chunk: string): Candidate[] {
    // Text may have a stray NUL, or a run of them, but not one in every other byte.
    if (/\0[^\0]\0/.test(chunk)) {
      throw new SnowflakeError(
        'INVALID_ARGUMENT',
        'The input is UTF-16, or a binary file such as a workbook. Save it as UTF-8 text or CSV.',
      );
    }
    this.found = [];
    // Invisible characters go. A CR at the very end waits, since its LF may be in the next chunk.
    const lines = (this.rest + chunk.replace(/\p{Cf}/gu, '')).split(/\r\n|\n|\r(?!$)/);
    this.rest = lines.pop()!;
    for (const line of lines) this.readLine(line);

    if (this.rest.length > MAX_LINE_LENGTH) {
      this.search(this.rest, this.rest.length - OVERLAP);
      this.searched -= this.rest.length - 2 * OVERLAP;
      this.rest = this.rest.slice(-2 * OVERLAP);
    }
    return this.found;
  }

  private readLine(text: string): void {
    const word = this.searched === 0 ? SINGLE_WORD.exec(text)?.[1] : undefined;
    if (word !== undefined && this.isListItem(word)) {
      this.found.push({ text: word, line: this.line });
    } else {
      this.search(text, text.length);
      if (this.otherLines < 2 && /[^\s,;]/.test(text)) this.otherLines++;
    }
    this.searched = 0;
    this.line++;
  }

  /** An ID with one mistyped digit counts, so that it is reported and not skipped. */
  private isListItem(word: string): boolean {
    if (word.length < this.minDigits) return this.otherLines < 2 && /^\d+$/.test(word);
    return /^\d*(?:[a-z]\d+|(?![nL])[a-z])?$/i.test(word);
  }

  /** Takes the numbers that begin before `end`. */
  private search(text: string, end: number): void {
    const { pattern, line } = this;
    pattern.lastIndex = this.searched;
    this.searched = end;
    for (let match; (match = pattern.exec(text)) && match.index < end;) {
      this.found.push({ text: match[0], line });
      this.searched = Math.max(pattern.lastIndex, end);
    }
  }
}
