import { SnowflakeError } from '../format/error.js';

/** A spreadsheet or a JavaScript number keeps this many digits of any whole number. */
const EXACT_DIGITS = 15;
/** Zeros are counted over the whole list. A short list of real IDs can have a few by chance. */
const ZEROS_TO_REFUSE = 6;
const ZEROS_TO_WARN = 3;
/** A long list is judged by its beginning, so that memory stays constant. */
const MAX_HELD = 1000;

const CAUSE =
  'A spreadsheet keeps only 15 digits of a number, and a JavaScript number about 17. ' +
  'Export the IDs again, as text.';

/**
 * Refuses a list of IDs that were rounded, which leaves zeros in place of their last digits.
 * A real ID may end in zeros too, so IDs are held back until one of them does not.
 */
export class RoundingCheck {
  private readonly held: string[] = [];
  private hasPassed = false;

  /** Takes the next ID, and gives those that may be shown now. */
  add(id: string): string[] {
    const isShort = id.length <= EXACT_DIGITS;
    if (this.hasPassed || (isShort && this.held.length === 0)) return [id];
    this.held.push(id);
    this.hasPassed = !isShort && zerosOf(id) === 0;
    if (this.hasPassed) return this.held.splice(0);
    return this.held.length < MAX_HELD ? [] : this.judge().ids;
  }

  /** Gives the IDs that were held back, or throws if they are rounded. */
  judge(): { ids: string[]; warning?: string } {
    const ids = this.held.splice(0);
    const zeros = [...new Set(ids)].reduce((sum, id) => sum + zerosOf(id), 0);
    if (zeros < ZEROS_TO_WARN) return { ids };
    const example = ids.find(zerosOf);
    if (zeros < ZEROS_TO_REFUSE) {
      return { ids, warning: `${example} ends in zeros, so it may be rounded. ${CAUSE}` };
    }
    throw new SnowflakeError(
      'INVALID_ID',
      `The IDs are rounded: they all end in zeros, as ${example} does. ${CAUSE}`,
    );
  }
}

/** How many of an ID's last digits rounding could have replaced with zeros. */
function zerosOf(id: string): number {
  return String(Number(id)) === id ? /0*$/.exec(id.slice(EXACT_DIGITS))![0].length : 0;
}
