import { type OptionBag, refuse } from '../../options/setting.js';

/** The `generator` option. A name is a token, so it is taken as it was registered, untrimmed. */
export function readGeneratorName({ generator }: { generator?: unknown }): string | undefined {
  if (generator === undefined || typeof generator === 'string') return generator;
  return refuse({ name: 'generator', value: generator }, 'Use the name given to forRoot().');
}

/** The `publicId` option: a prefix, or `true` for tokens without one. */
export function readPublicId(bag: Pick<OptionBag<'publicId'>, 'get'>): PublicId | undefined {
  const given = bag.get('publicId');
  if (!given || given.value === false) return undefined;
  if (given.value === true) return {};
  if (typeof given.value === 'string') return { prefix: given.value };
  return refuse(given, "Use a prefix such as 'ord', or true for none.");
}

export interface PublicId {
  readonly prefix?: string;
}
