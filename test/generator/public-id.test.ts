import { describe, expect, it, jest } from '@jest/globals';
import fc from 'fast-check';
import { createHash } from 'node:crypto';
import { inspect } from 'node:util';
import { createCodec, createGenerator } from '../../lib/core.js';
import { fault, service } from '../support/boot.js';

const keyBytes = (n) => createHash('sha256').update(`test key ${n}`).digest();
const [KEY, OTHER_KEY] = [1, 2].map((n) => keyBytes(n).toString('hex'));
const withKeys = (...keys) => createCodec({ layout: 'discord', publicId: { keys } });
const codec = withKeys(KEY);
const ID = '1541815603606036480';
const TOKEN = 'ord_Kl7qlft0JQVKUBNPjds6ej';
const refused = fault('INVALID_PUBLIC_ID');

describe('tokens', () => {
  // From Python and `openssl enc`, following docs/helpers.md.
  it.each([
    ['0', undefined, 'IbsBJSZ3LPCCzWd9ZMmI55'],
    ['1', 'ord', 'ord_2EYwSWHUwtOGld6BtgQt2a'],
    [ID, '', '2B6czVce2rCK4wRSXB5QpD'],
    [ID, 'ord', TOKEN],
    [ID, 'ord_', TOKEN],
    [ID, 'usr', 'usr_JBa45h1Hp5U2c0ieIjPLnH'],
    ['18446744073709551615', 'ord', 'ord_6Ftk2NN25YW98svRtXkTzQ'],
  ])('pins %s under prefix %p', (id, prefix, token) => {
    expect(codec.toPublicId(id, prefix)).toBe(token);
    expect(codec.fromPublicId(token, prefix)).toBe(id);
  });

  it('round-trips any ID under any prefix', () => {
    const prefixes = fc.stringMatching(/^[a-z]\w{0,31}$/);
    fc.assert(
      fc.property(fc.bigInt(0n, 2n ** 64n - 1n), prefixes, (id, prefix) => {
        expect(codec.fromPublicId(codec.toPublicId(id, prefix), prefix)).toBe(String(id));
      }),
      { seed: 5, numRuns: 1500 },
    );
  });

  it('binds a token to its prefix, even if the visible one is swapped', () => {
    const body = TOKEN.slice(4);
    expect(() => codec.fromPublicId(TOKEN, 'usr')).toThrow(refused);
    expect(() => codec.fromPublicId(TOKEN)).toThrow(refused);
    expect(() => codec.fromPublicId(`usr_${body}`, 'usr')).toThrow(refused);
    expect(() => codec.fromPublicId(body)).toThrow(refused);
  });

  it('refuses every change of one character', () => {
    for (let at = 0; at < TOKEN.length; at++) {
      for (const char of '019AOZaoz_-= é') {
        if (char === TOKEN[at]) continue;
        const changed = TOKEN.slice(0, at) + char + TOKEN.slice(at + 1);
        expect(() => codec.fromPublicId(changed, 'ord')).toThrow(refused);
      }
    }
  });

  it('refuses a second spelling of a block, with 2^64 added to one half', () => {
    const digits = '0123456789ABCDEFGHIJKLMNOPQRSTUVWXYZabcdefghijklmnopqrstuvwxyz';
    const wrap = (half) => {
      const value = BigInt(codec.decode(half, 'base62')) + 2n ** 64n;
      return [...half]
        .map((_, at) => digits[Number((value / 62n ** BigInt(10 - at)) % 62n)])
        .join('');
    };
    const [first, second] = [TOKEN.slice(4, 15), TOKEN.slice(15)];
    expect(() => codec.fromPublicId(`ord_${wrap(first)}${second}`, 'ord')).toThrow(refused);
    expect(() => codec.fromPublicId(`ord_${first}${wrap(second)}`, 'ord')).toThrow(refused);
  });

  it.each([ID, '', `${TOKEN}0`, `${TOKEN}\n`, 7, null, undefined])('refuses %p', (text) => {
    expect(() => codec.fromPublicId(text, 'ord')).toThrow(refused);
  });

  it('refuses a genuine token of an ID that the layout cannot hold', () => {
    const narrow = createCodec({ layout: 'safe53', publicId: { keys: [KEY] } });
    expect(() => narrow.fromPublicId(TOKEN, 'ord')).toThrow(refused);
  });

  it.each(['a/b', 'ord ', '_', 'é', 'x'.repeat(33), 0, null])('refuses the prefix %p', (prefix) => {
    expect(() => codec.toPublicId(ID, prefix)).toThrow(fault('INVALID_ARGUMENT'));
    expect(() => codec.fromPublicId(TOKEN, prefix)).toThrow(fault('INVALID_ARGUMENT'));
  });
});

describe('keys', () => {
  it('writes with the first and reads with all', () => {
    const rotated = withKeys(OTHER_KEY, KEY);
    expect(rotated.toPublicId(ID, 'ord')).toBe(withKeys(OTHER_KEY).toPublicId(ID, 'ord'));
    expect(rotated.fromPublicId(TOKEN, 'ord')).toBe(ID);
    expect(() => withKeys(OTHER_KEY).fromPublicId(TOKEN, 'ord')).toThrow(refused);
  });

  it('has no default', () => {
    expect(() => createCodec().toPublicId(ID)).toThrow(fault('INVALID_OPTION'));
    expect(() => createCodec().fromPublicId(TOKEN, 'ord')).toThrow(/openssl rand -hex 32/);
  });

  it('takes any random key in each spelling', () => {
    for (let n = 0; n < 200; n++) {
      const [hex, ...others] = ['hex', 'base64', 'base64url'].map((as) => keyBytes(n).toString(as));
      const spellings = [hex, ...others, ` "${hex.toUpperCase()}"\r\n`];
      expect(new Set(spellings.map((key) => withKeys(key).toPublicId(ID))).size).toBe(1);
    }
  });

  const secrets = (text) => text.match(/[\w+/]{20,}|9c 97 fd|156,\s*151,\s*253/g);

  it.each([
    ['a bare key', KEY],
    ['a bare array', [KEY]],
    ['keys as text', { keys: KEY }],
    ['a key as a name', { keys: [KEY], [KEY]: true }],
    ['no keys', { keys: [] }],
    ['too many keys', { keys: new Array(17).fill(KEY) }],
    ['an unset variable', { keys: [undefined, KEY] }],
    ['a buffer', { keys: [keyBytes(1)] }],
    ['a short key', { keys: [KEY, KEY.slice(2)] }],
    ['two keys in one', { keys: [`${KEY},${OTHER_KEY}`] }],
    ['zeros', { keys: ['0'.repeat(64)] }],
    ['a repeat', { keys: [KEY.slice(0, 32).repeat(2)] }],
    ['counting', { keys: [Buffer.from(keyBytes(1).map((_, at) => at * 7)).toString('hex')] }],
    ['encoded text', { keys: [btoa('The quick brown fox jumps over a')] }],
    ['a phrase', { keys: ['please-change-this-key-before-it-ever-ships'] }],
  ])('refuses %s at boot without showing it', async (_, publicId) => {
    const error = await createGenerator({ workerId: 1, publicId }).catch((thrown) => thrown);
    expect(error).toEqual(fault('INVALID_OPTION'));
    expect(error.message).toMatch(/^Invalid publicId/);
    expect(secrets(error.message)).toBeNull();
  });

  it('never shows in the log, the status or a dump of the service', async () => {
    const log = jest.fn();
    const options = { workerId: 1, publicId: { keys: [KEY] } };
    await (await createGenerator(options, { log, warn: log })).close();
    const ids = await service(options);
    expect(ids.toPublicId(ID, 'ord')).toBe(TOKEN);

    const dump = inspect(ids, { depth: Infinity, showHidden: true, getters: true });
    const shown = dump + JSON.stringify([ids, ids.status(), log.mock.calls]);
    expect(shown).toContain('PublicIds');
    for (const form of [KEY, keyBytes(1).toString('base64')]) expect(shown).not.toContain(form);
    expect(shown).not.toMatch(/9c 97 fd|156,\s*151,\s*253/);
  });
});
