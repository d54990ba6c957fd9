// No message here quotes a value or a property's name: any of them could be a key.
import { SnowflakeError } from '../format/error.js';
import { PublicIds } from '../generator/public-id.js';
import { setting, type Setting } from './setting.js';

/** A forged token costs one decryption for each key. */
const MAX_KEYS = 16;
const NEW_KEY = 'Make a key with `openssl rand -hex 32`.';

/** Checks the `publicId` option. */
export function readPublicIds(given: Setting | undefined): PublicIds | undefined {
  if (!given) return undefined;
  const { keys, ...stray } = given.value as { keys?: unknown };
  if (!Array.isArray(keys) || Object.keys(stray).length > 0) {
    refuseUnquoted(given.name, 'Use { keys: [key] }, with an array of keys and nothing else.');
  }
  if (keys.length === 0 || keys.length > MAX_KEYS) {
    refuseUnquoted(`${given.name}.keys`, `Give 1 to ${MAX_KEYS} keys. ${NEW_KEY}`);
  }
  return new PublicIds(Array.from(keys, (key, at) => readKey(`${given.name}.keys[${at}]`, key)));
}

function readKey(name: string, raw: unknown): Buffer {
  const text = setting(name, raw)?.value;
  if (text === undefined) refuseUnquoted(name, `It is blank: is its variable set? ${NEW_KEY}`);
  const key = typeof text === 'string' ? bytesOf(text) : undefined;
  if (!key) refuseUnquoted(name, `It is not 32 bytes in hex or base64. ${NEW_KEY}`);
  if (isWeak(key)) refuseUnquoted(name, `It is text or a pattern, not random bytes. ${NEW_KEY}`);
  return key;
}

function bytesOf(text: string): Buffer | undefined {
  if (/^[\da-f]{64}$/i.test(text)) return Buffer.from(text, 'hex');
  // A phrase of the right length is base64 too, but seldom in mixed case with a valid last letter.
  const isBase64 = /^(?=.*[a-z])(?=.*[A-Z])[\w+/-]{42}[AEIMQUYcgkosw048]=?$/.test(text);
  return isBase64 ? Buffer.from(text, 'base64') : undefined;
}

/** Finds repeats, counting and ASCII. Fewer than one random key in a billion looks like these. */
function isWeak(key: Buffer): boolean {
  const steps = key.subarray(1).map((byte, at) => byte - key[at]);
  return new Set(key).size <= 16 || new Set(steps).size <= 16 || key.every((byte) => byte < 128);
}

function refuseUnquoted(name: string, fix: string): never {
  throw new SnowflakeError('INVALID_OPTION', `Invalid ${name} (value not shown). ${fix}`);
}
