import { createHash } from 'node:crypto';
import type { Layout } from '../../format/layout.js';
import { type Header, HEADER_KEY } from './records.js';
import type { LeaseSnapshot } from './store.js';

/**
 * Which keys of a namespace hold a layout's records. One layout owns the namespace, and has the
 * plain keys. Any other is a guest, and has a prefix on each key.
 *
 * Each read decides anew, so a guest never renews once its layout has become the owner. The owner's
 * new header has a floor, which is above every window that was granted before it.
 */
export class Placement {
  private readonly signature: string;
  private readonly prefix: string;
  private isGuest = false;
  private isOwner = false;

  /** @param isNamed A named generator leaves an unused namespace to the app's default generator. */
  constructor(
    { signature }: Layout,
    private isNamed = false,
  ) {
    this.signature = signature;
    // Short, because MySQL's column for the key has 32 bytes.
    this.prefix = `${createHash('sha256').update(signature).digest('hex').slice(0, 12)}/`;
  }

  /** A default generator shares this lease, so it may take an unused namespace. */
  includeDefault(): void {
    this.isNamed = false;
  }

  keysToRead(keys: readonly string[]): readonly string[] {
    return this.isOwner ? keys : [...keys, ...keys.map((key) => this.prefix + key)];
  }

  keyToWrite(key: string): string {
    return this.isOwner ? key : this.prefix + key;
  }

  /** Decides by what a read gave, and returns that with this layout's records under plain keys. */
  settle<Snapshot extends LeaseSnapshot>(snapshot: Snapshot): Snapshot {
    const { prefix } = this;
    const header = snapshot.records.get(HEADER_KEY);
    const owner = header && (JSON.parse(header) as Header).layout;
    // Only a named generator brings a new guest. For any other, a second layout is a mistake.
    if (owner && snapshot.records.has(prefix + HEADER_KEY)) this.isGuest = true;
    if (owner === this.signature || !(this.isNamed || this.isGuest)) this.isOwner = true;
    if (this.isOwner) return snapshot;

    const own = [...snapshot.records].filter(([key]) => key.startsWith(prefix));
    const records = new Map(own.map(([key, text]) => [key.slice(prefix.length), text]));
    return { ...snapshot, records };
  }
}
