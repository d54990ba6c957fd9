// The table of docs/dtos.md. Every transport runs this one copy of it.
import { describe, expect, test } from '@jest/globals';
import { UseInterceptors, UsePipes } from '@nestjs/common';
import { KeepIds, SnowflakeInterceptor, StampIds } from '../../lib/index.js';
import { FRESH } from './dtos.js';
import { strictPipe } from './http.js';

const ID = '1785223470585921538';
const REFUSED = 400;

const order = (id, ...lines) => ({
  id,
  note: 'n',
  items: lines.map((line) => ({ id: line, sku: 'a' })),
});

const EMPTY = order(undefined, undefined);
const PAYLOADS = [EMPTY, order('7', undefined), order('7', '8', undefined), order('07', '08')];

/** What the handler gets for each payload: no ID, a top ID, IDs at both levels, and bad IDs. */
const OUTCOMES = {
  replaced: [
    order(FRESH, FRESH),
    order(FRESH, FRESH),
    order(FRESH, FRESH, FRESH),
    order(FRESH, FRESH),
  ],
  'kept or new': [order(FRESH, FRESH), order('7', FRESH), order('7', '8', FRESH), REFUSED],
  'kept or new below the top': [
    order(undefined, FRESH),
    order(undefined, FRESH),
    order(undefined, '8', FRESH),
    REFUSED,
  ],
  removed: [EMPTY, EMPTY, REFUSED, REFUSED],
  kept: [EMPTY, order('7', undefined), order('7', '8', undefined), REFUSED],
  refused: [EMPTY, REFUSED, REFUSED, REFUSED],
};

const intercept = () => [UseInterceptors(SnowflakeInterceptor)];

/** How the handler is decorated. */
const BINDINGS = {
  '@StampIds()': { onMethod: () => [StampIds()] },
  '@StampIds({ keep: true })': { onMethod: () => [StampIds({ keep: true })] },
  '@StampIds({ request: false })': { onMethod: () => [StampIds({ request: false })] },
  '@KeepIds()': { onMethod: () => [KeepIds()] },
  '@KeepIds() on the class': { onClass: () => [KeepIds()] },
  '@StampIds() in a class with @KeepIds()': {
    onMethod: () => [StampIds()],
    onClass: () => [KeepIds()],
  },
  'the interceptor on the method': { onMethod: intercept },
  'the interceptor on the class': { onClass: intercept },
  nothing: {},
};

const everywhere = {
  '@StampIds()': 'replaced',
  '@StampIds({ keep: true })': 'kept or new',
  '@StampIds({ request: false })': 'removed',
  '@KeepIds()': 'kept',
  '@KeepIds() on the class': 'kept',
  '@StampIds() in a class with @KeepIds()': 'replaced',
  nothing: 'refused',
};
const intercepted = (onMethod, onClass = onMethod) => ({
  ...everywhere,
  'the interceptor on the method': onMethod,
  'the interceptor on the class': onClass,
});

const TABLE = {
  creation: intercepted('replaced'),
  update: { ...intercepted('removed'), '@StampIds({ keep: true })': 'kept or new below the top' },
  query: intercepted('removed'),
  message: intercepted('replaced', 'no boot'),
  event: { ...intercepted('replaced', 'no boot'), nothing: 'kept' },
};

/**
 * `start({ onMethod, onClass })` boots a handler with those decorators. It gives a function that
 * sends a payload, and resolves to what the handler got or to the status of the refusal.
 */
export function describeTable(name, kind, start) {
  describe(`the table, for ${name}`, () => {
    describe.each([
      ['no pipe', () => []],
      ['a strict pipe', () => [UsePipes(strictPipe())]],
    ])('with %s', (_, pipes) => {
      test.each(Object.entries(TABLE[kind]))('%s: %s', async (binding, outcome) => {
        const { onMethod = () => [], onClass = () => [] } = BINDINGS[binding];
        const starting = start({ onMethod: [...onMethod(), ...pipes()], onClass: onClass() });
        if (outcome === 'no boot') {
          await expect(starting).rejects.toThrow(/Echo.handle takes a message.*@KeepIds\(\)/);
          return;
        }
        const send = await starting;
        const got = [];
        for (const payload of PAYLOADS) got.push(await send(payload));
        expect(got).toEqual(OUTCOMES[outcome]);
        if (outcome === 'kept') expect(await send(order(ID))).toMatchObject({ id: ID });
      });
    });
  });
}
