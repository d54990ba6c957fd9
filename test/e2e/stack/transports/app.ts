import { afterEach, expect, jest } from '@jest/globals';
import { Logger, UseInterceptors } from '@nestjs/common';
import { Test } from '@nestjs/testing';
import { Subject } from 'rxjs';
import { SnowflakeInterceptor, SnowflakeModule, StampIds } from '../../../../lib/index.js';
import { T } from '../../../support/boot.js';

export const WAYS = [
  ['SnowflakeInterceptor', () => UseInterceptors(SnowflakeInterceptor)],
  ['@StampIds()', () => StampIds()],
];

export const UNAVAILABLE = expect.stringMatching(/No ID can be issued now \(CLOCK_BACKWARDS\)/);

/** No transport can send this reply as it is. */
export const withBigInt = (order) => ({ ...order, id: BigInt(order.id) });

/** What is logged as a warning. */
export const warnings = new Subject();
jest.spyOn(Logger.prototype, 'warn').mockImplementation((line) => warnings.next(line));

const cleanUps = [];
afterEach(async () => {
  for (const cleanUp of cleanUps.splice(0).reverse()) await cleanUp();
});

export function closedAfter(closable) {
  cleanUps.push(() => closable.close());
  return closable;
}

/** A module whose generator refuses to issue once `breakClock` has been called. */
export async function compile({ imports = [], ...metadata }) {
  let now = T;
  const options = { workerId: 1, clock: () => now, onClockBackwards: 'throw' };
  const module = await Test.createTestingModule({
    imports: [SnowflakeModule.forRoot(options), ...imports],
    ...metadata,
  }).compile();
  module.useLogger(false);
  return { module, breakClock: () => void (now -= 5000) };
}
