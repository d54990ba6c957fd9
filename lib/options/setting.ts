import { invalidOption, SnowflakeError } from '../format/error.js';

/** A value that the user gave, under the name that an error should call it. */
export interface Setting {
  readonly name: string;
  readonly value: unknown;
}

/** Drops the spaces and quotes that env files leave around text. A blank value is unset. */
export function setting(name: string, raw: unknown): Setting | undefined {
  const value =
    typeof raw === 'string'
      ? raw
          .trim()
          .replace(/^(["'])(.*)\1$/, '$2')
          .trim()
      : raw;
  return value === undefined || value === null || value === '' ? undefined : { name, value };
}

export function refuse({ name, value }: Setting, fix: string): never {
  const unexpanded = typeof value === 'string' && /\$[{(\w]|%\w+%|\{\{/.test(value);
  throw invalidOption(name, value, unexpanded ? `It holds an unexpanded variable. ${fix}` : fix);
}

/** Takes a whole number or plain digits. `1e2` and `0x10` are more likely slips than meant. */
export function readInteger(given: Setting, min: number, max: number): number {
  const { value } = given;
  const number = typeof value === 'string' && /^\d+$/.test(value) ? Number(value) : value;
  if (typeof number === 'number' && Number.isInteger(number) && number >= min && number <= max) {
    return number;
  }
  return refuse(given, `Use a whole number from ${min} to ${max}.`);
}

export function readChoice<Choice extends string>(
  given: Setting,
  choices: readonly Choice[],
): Choice {
  const text = typeof given.value === 'string' ? given.value.toLowerCase() : undefined;
  return (
    choices.find((choice) => choice === text) ?? refuse(given, `Use one of: ${choices.join(', ')}.`)
  );
}

/** An object of options, checked against the keys that it may have. */
export class OptionBag<Key extends string> {
  private readonly values: Partial<Record<Key, unknown>>;

  /** `prefix` names the object that the options are nested in, such as `layout.`. */
  constructor(
    values: unknown,
    keys: readonly Key[],
    private readonly prefix = '',
  ) {
    const known = keys.join(', ');
    if (typeof values !== 'object' || values === null || Array.isArray(values)) {
      throw invalidOption(
        prefix.slice(0, -1) || 'options',
        values,
        `Use an object with: ${known}.`,
      );
    }
    const stray = Object.keys(values).find((key) => !keys.includes(key as Key));
    if (stray !== undefined) {
      throw new SnowflakeError(
        'INVALID_OPTION',
        `Unknown option '${prefix}${stray}'. Use one of: ${known}.`,
      );
    }
    this.values = values;
  }

  get(key: Key): Setting | undefined {
    return setting(this.prefix + key, this.values[key]);
  }

  /** Without a `fallback`, the option is required. */
  integer(key: Key, min: number, max: number, fallback?: number): number {
    return readInteger(this.get(key) ?? { name: this.prefix + key, value: fallback }, min, max);
  }

  choice<const Choice extends string>(
    key: Key,
    choices: readonly Choice[],
    fallback: Choice,
  ): Choice {
    const given = this.get(key);
    return given ? readChoice(given, choices) : fallback;
  }

  boolean(key: Key, fallback: boolean): boolean {
    const given = this.get(key);
    if (!given) return fallback;
    return typeof given.value === 'boolean' ? given.value : refuse(given, 'Use true or false.');
  }
}
