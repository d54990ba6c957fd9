/** A lease store in memory, whose clock a test can move. */
export class MemoryStore {
  readonly name = 'memory';
  readonly records = new Map();
  offsetMs = 0;
  readonly clock = () => Date.now() + this.offsetMs;

  async read() {
    const records = new Map(this.records);
    return { nowMs: this.clock(), incarnation: 'run 1', location: 'a Map', records };
  }

  async swap(_namespace, key, expected, next) {
    if (this.records.get(key) === expected) this.records.set(key, next);
  }
}
