import { toDecimal, writeFollowing } from '../format/decimal.js';
import type { Uint64 } from '../format/uint64.js';

/** A shorter run does not pay for a page. */
const LEAST_RUN = 8;

/** Room for 16 IDs. A slice of a string keeps all of it alive, so a page is small. */
const page = new Uint32Array(16 * 5);
const pageBytes = Buffer.from(page.buffer);

/**
 * Turns one generator's IDs into strings. Once they come in a run, it writes the next ones ahead as
 * a page of text, since slicing that costs a fraction of making each string.
 */
export class DecimalFormatter {
  private readonly expected: Uint64 = { high: NaN, low: NaN };
  private run = 0;
  private page = '';
  private at = 0;
  private zeros = 0;

  constructor(private readonly step: number) {}

  format(id: Uint64): string {
    const { expected } = this;
    const follows = id.low === expected.low && id.high === expected.high;
    expected.high = id.high;
    expected.low = id.low + this.step;
    this.run = follows ? this.run + 1 : 0;
    if (this.run < LEAST_RUN) return toDecimal(id);
    if (this.run === LEAST_RUN || this.at === this.page.length) return this.turnPage(id);
    return this.page.slice(this.at + this.zeros, (this.at += 20));
  }

  private turnPage(id: Uint64): string {
    const text = toDecimal(id);
    // Up to eight digits, the IDs of one page could differ in length.
    this.page =
      text.length > 8 ? pageBytes.toString('latin1', 0, writeFollowing(id, this.step, page)) : '';
    this.at = 0;
    this.zeros = 20 - text.length;
    return text;
  }
}
