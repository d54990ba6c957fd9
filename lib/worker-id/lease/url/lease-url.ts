import { unescape } from 'node:querystring';
import { SnowflakeError } from '../../../format/error.js';
import type { Setting } from '../../../options/setting.js';

export type StoreKind = 'Redis' | 'PostgreSQL' | 'MySQL' | 'MongoDB';

const KINDS = new Map<string, StoreKind>([
  ['redis', 'Redis'],
  ['rediss', 'Redis'],
  ['postgres', 'PostgreSQL'],
  ['postgresql', 'PostgreSQL'],
  ['mysql', 'MySQL'],
  ['mariadb', 'MySQL'],
  ['mongodb', 'MongoDB'],
  ['mongodb+srv', 'MongoDB'],
]);

// Node's URL class cannot read a list of hosts, and its errors quote the password.
const PARTS = /^([a-z][a-z\d+]*):\/\/(?:([^:/?#]*)(?::([^/?#]*))?@)?([^/?#]*)([^?#]*)\??(.*)$/is;
const HOST = /^(\[[\da-f:.]+\]|[\w.%-]*)(?::(\d+))?$/i;
const MAX_LENGTH = 8192;

const isHost = (text: string): boolean =>
  HOST.test(text) && Number(HOST.exec(text)![2] ?? 0) < 2 ** 16;

/** A checked lease URL. Its password is in no property, so printing the object is safe. */
export class LeaseUrl {
  readonly kind: StoreKind;
  readonly scheme: string;
  /** With their ports. Only MongoDB has more than one. */
  readonly hosts: string;
  readonly database: string;
  private readonly settingName: string;
  readonly #user: string;
  /** As it was typed, which may be percent-encoded. */
  readonly #password: string;
  readonly #query: string;

  constructor({ name, value }: Setting) {
    this.settingName = name;
    if (typeof value !== 'string' || value.length > MAX_LENGTH) {
      throw this.invalid(`Use a URL as text, of at most ${MAX_LENGTH} characters.`);
    }
    if (/^(\$\w+|%\w+%)$|\$[{(]|\{\{/.test(value)) {
      throw this.invalid(
        'It holds an unexpanded variable. Write the URL itself, or turn on expandVariables in ConfigModule.',
      );
    }
    const [, scheme = '', user = '', password = '', hosts, path, query] = PARTS.exec(value) ?? [];
    const kind = KINDS.get(scheme.toLowerCase());
    if (!kind) {
      throw this.invalid(`Start it with one of: ${[...KINDS.keys()].join('://, ')}://.`);
    }
    // Such a password was cut short, and its pieces would be shown as the host or the database.
    const isCut = path.includes('@') || query.includes('#') || /(^|&)[^=&]*@/.test(query);
    if (isCut || !hosts.split(',').every(isHost)) {
      throw this.invalid(
        'Use the form scheme://user:password@host:port/database, with nothing after it. ' +
          'In a password, write / as %2F, ? as %3F and # as %23.',
      );
    }
    if (hosts.includes(',') && kind !== 'MongoDB') {
      throw this.invalid('Name one host, or pass a client of your own to a lease in code.');
    }
    this.kind = kind;
    this.scheme = scheme.toLowerCase();
    this.hosts = hosts;
    this.database = unescape(path.slice(1));
    this.#user = unescape(user);
    this.#password = password;
    this.#query = query;
  }

  /** The parts, decoded, for a driver that is not given a URL. */
  address(): { host: string; port?: number; user: string; password: string } {
    const [, host, port] = HOST.exec(this.hosts)!;
    return {
      host: unescape(host).replace(/^\[|\]$/g, ''),
      port: port ? Number(port) : undefined,
      user: this.#user,
      password: unescape(this.#password),
    };
  }

  params(): URLSearchParams {
    return new URLSearchParams(this.#query);
  }

  /** The URL for a driver, with a password that is encoded even if it was typed plainly. */
  href(query = this.#query): string {
    const password = this.#password && `:${encodeURIComponent(unescape(this.#password))}`;
    const login = encodeURIComponent(this.#user) + password;
    const path = encodeURI(this.database).replace(/[?#]/g, encodeURIComponent);
    return `${this.scheme}://${login && `${login}@`}${this.hosts}/${path}${query && `?${query}`}`;
  }

  /** A driver's error, without the password. Its other properties are dropped: some hold it. */
  redact(error: unknown): Error {
    if (error instanceof SnowflakeError) return error;
    const { message, code } = Object(error) as NodeJS.ErrnoException;
    const inQuery = [...this.params()].filter(([key]) => /pass|secret|properties/i.test(key));
    const secrets = [this.#password, unescape(this.#password), ...inQuery.map(([, text]) => text)]
      .flatMap((secret) => (secret ? [encodeURIComponent(secret), secret] : []))
      .sort((one, other) => other.length - one.length);
    // A refused connection to `localhost` is an AggregateError, which has a code and no message.
    const text = secrets.reduce(
      (rest, secret) => rest.replaceAll(secret, '***'),
      `${message || code}`,
    );
    return Object.assign(new Error(text), { code });
  }

  invalid(fix: string): SnowflakeError {
    return new SnowflakeError(
      'INVALID_OPTION',
      `Invalid ${this.settingName} (not shown, because it may hold a password). ${fix}`,
    );
  }
}
