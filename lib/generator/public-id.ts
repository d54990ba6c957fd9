import { createCipheriv, createDecipheriv, createHash } from 'node:crypto';
import { BASE62 } from '../format/encoding.js';
import { invalidArgument, show, SnowflakeError } from '../format/error.js';
import { fits, type Uint64 } from '../format/uint64.js';

/** ECB on a single block is the bare cipher. It keeps no state, so one object serves every call. */
const AES = 'aes-256-ecb';

interface BlockCipher {
  update(block: Buffer): Buffer;
}

/** What a prefix adds to a token: its first characters, and the 64 check bits inside it. */
interface Kind {
  readonly head: string;
  readonly check: Uint64;
}

const PREFIX = /^([A-Za-z0-9][\w-]{0,31})?$/;
const MAX_KINDS = 1000;
const BODY_LENGTH = 2 * BASE62.width;

// Reused by every call.
const block = Buffer.alloc(16);
const half: Uint64 = { high: 0, low: 0 };

/** A token is one AES block, which holds the ID and its prefix's check bits, in base62. */
export class PublicIds {
  // Truly private, and the key bytes stay inside OpenSSL: no dump of the service can show them.
  readonly #cipher: BlockCipher;
  readonly #deciphers: BlockCipher[];
  readonly #kinds = new Map<string, Kind>();

  constructor(keys: Buffer[]) {
    this.#cipher = createCipheriv(AES, keys[0], null).setAutoPadding(false);
    this.#deciphers = keys.map((key) => createDecipheriv(AES, key, null).setAutoPadding(false));
  }

  write(id: Uint64, prefix = ''): string {
    const { head, check } = this.kindOf(prefix);
    put(id, 0);
    put(check, 8);
    const sealed = this.#cipher.update(block);
    return head + BASE62.write(take(sealed, 0)) + BASE62.write(take(sealed, 8));
  }

  /** The value of an ID of at most `bits` bits, which the next call overwrites. */
  read(text: string, prefix = '', bits: number): Uint64 {
    const { head, check } = this.kindOf(prefix);
    if (loadBlock(text, head)) {
      for (const decipher of this.#deciphers) {
        const opened = decipher.update(block);
        const { high, low } = take(opened, 8);
        // One test of all 64 bits, so that the time taken says nothing of a near miss.
        const isGenuine = ((high ^ check.high) | (low ^ check.low)) === 0;
        if (isGenuine && fits(take(opened, 0), bits)) return half;
      }
    }
    const form = `${head && `'${head}' and `}${BODY_LENGTH} letters and digits`;
    throw new SnowflakeError(
      'INVALID_PUBLIC_ID',
      `Invalid public ID: ${show(text)}. Use one exactly as it was issued: ${form}.`,
    );
  }

  private kindOf(prefix: string): Kind {
    let kind = this.#kinds.get(prefix);
    if (!kind) {
      if (this.#kinds.size >= MAX_KINDS) this.#kinds.clear();
      this.#kinds.set(prefix, (kind = readKind(prefix)));
    }
    return kind;
  }
}

function readKind(prefix: string): Kind {
  if (typeof prefix !== 'string' || !PREFIX.test(prefix)) {
    throw invalidArgument(
      'prefix',
      prefix,
      "Use up to 32 letters, digits, '_' and '-', starting with a letter or digit, such as 'ord'.",
    );
  }
  const head = prefix === '' || prefix.endsWith('_') ? prefix : `${prefix}_`;
  return { head, check: { ...take(createHash('sha256').update(head).digest(), 0) } };
}

/** Puts a token's 16 bytes in `block`. A block has one spelling, because overflow is refused. */
function loadBlock(text: string, head: string): boolean {
  if (typeof text !== 'string' || text.length !== head.length + BODY_LENGTH) return false;
  if (!text.startsWith(head) || !BASE62.read(half, text, head.length)) return false;
  put(half, 0);
  if (!BASE62.read(half, text, head.length + BASE62.width)) return false;
  put(half, 8);
  return true;
}

function put({ high, low }: Uint64, at: number): void {
  block.writeUInt32BE(high, at);
  block.writeUInt32BE(low, at + 4);
}

function take(bytes: Buffer, at: number): Uint64 {
  half.high = bytes.readUInt32BE(at);
  half.low = bytes.readUInt32BE(at + 4);
  return half;
}
