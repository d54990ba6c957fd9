const EPOCH = 1288834974657;

/** One bit for every ID that a run could issue, so memory is fixed before it starts. */
export class Checker {
  issued = 0;
  duplicates = 0;

  /** For layouts with 13 bits below the timestamp. */
  constructor(fromMs, spanMs) {
    this.base = BigInt(fromMs - EPOCH) << 13n;
    this.bits = new Uint8Array(spanMs * 1024);
  }

  add(first, count) {
    const from = Number(first - this.base);
    if (from < 0 || from + count > this.bits.length * 8) throw new Error(`${first} is out of time`);
    for (let at = from; at < from + count; at++) {
      const [byte, bit] = [Math.floor(at / 8), 1 << (at % 8)];
      if (this.bits[byte] & bit) this.duplicates++;
      this.bits[byte] |= bit;
    }
    this.issued += count;
  }
}
