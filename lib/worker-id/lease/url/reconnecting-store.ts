import { SnowflakeError } from '../../../format/error.js';
import type { LeaseSnapshot, LeaseStore } from '../store.js';
import { realTimer } from '../timer.js';
import type { Connection } from './driver.js';
import type { LeaseUrl } from './lease-url.js';

/** A connection that answers nothing for this long is taken for dead. */
const REPLY_MS = 8000;
const CLOSE_MS = 1000;
/** After such a gap the process was frozen, and a NAT may have dropped the connection unseen. */
const IDLE_MS = 10_000;
/** Connecting keeps a process alive. The pause after a failure lets it exit during an outage. */
const PAUSE_MS = 500;

/** A store on one connection of the library's own, which is opened whenever a call needs it. */
export class ReconnectingStore implements LeaseStore {
  readonly name: string;
  private connection: Connection | undefined;
  private lastCall: Promise<unknown> = Promise.resolve();
  private lastUsedMs = 0;
  private closed = false;

  /** @param keepsAlive Whether a call that is under way keeps the process alive. */
  constructor(
    private readonly url: LeaseUrl,
    private readonly connect: () => Connection,
    private readonly keepsAlive: boolean,
  ) {
    this.name = url.kind;
  }

  async read(...args: Parameters<LeaseStore['read']>): Promise<LeaseSnapshot> {
    const snapshot = await this.inTurn((store) => store.read(...args));
    const { location } = snapshot;
    return { ...snapshot, location: `${location} on ${this.url.hosts || 'a local socket'}` };
  }

  swap(...args: Parameters<LeaseStore['swap']>): Promise<void> {
    return this.inTurn((store) => store.swap(...args));
  }

  close(): Promise<void> {
    this.closed = true;
    return this.disconnect();
  }

  /** One call at a time, so that a failed one closes no connection that another is using. */
  private inTurn<Result>(call: (store: LeaseStore) => Promise<Result>): Promise<Result> {
    if (Date.now() - this.lastUsedMs > IDLE_MS) void this.disconnect();
    const result = this.lastCall.then(async () => {
      // An open connection may have died since its last use. Reads and swaps are safe to repeat.
      return this.connection
        ? this.attempt(call).catch(() => this.attempt(call))
        : this.attempt(call);
    });
    this.lastCall = result.catch(
      () => new Promise<void>((resolve) => realTimer(PAUSE_MS, resolve, this.keepsAlive)),
    );
    return result;
  }

  private async attempt<Result>(call: (store: LeaseStore) => Promise<Result>): Promise<Result> {
    try {
      if (this.closed) throw new Error('the connection is closed');
      this.connection ??= this.connect();
      this.lastUsedMs = Date.now();
      return await within(REPLY_MS, this.connection.store.then(call), this.keepsAlive);
    } catch (error) {
      void this.disconnect();
      const cause = this.url.redact(error);
      const fix = this.fixFor(error);
      if (!fix) throw cause;
      // Unlike other errors, these stop a boot at once: waiting would not help.
      throw new SnowflakeError(
        'LEASE_UNREACHABLE',
        `Could not log in to ${this.name} (${cause.message}). ${fix}`,
        { cause },
      );
    }
  }

  private fixFor(error: unknown): string | undefined {
    if (isRefusedLogin(error)) return 'Check the user and the password in the lease URL.';
    const { code = '' } = Object(error) as NodeJS.ErrnoException;
    if (this.url.kind !== 'PostgreSQL' || !/CERT|LEAF_SIGNATURE/.test(code)) return undefined;
    return (
      "In the lease URL, give the server's certificate authority as sslrootcert=<PEM file>, " +
      'or set sslmode=no-verify to skip the check.'
    );
  }

  private async disconnect(): Promise<void> {
    const { connection } = this;
    this.connection = undefined;
    // Drivers throw if the connection is closed already.
    const closing = (async () => connection?.close())();
    await within(CLOSE_MS, closing, this.closed).catch(() => undefined);
  }
}

/** The codes of pg, mysql2 and mongodb, and the words of Redis. */
function isRefusedLogin(error: unknown): boolean {
  const { code, message } = Object(error) as NodeJS.ErrnoException;
  return (
    /^(28P01|ER_ACCESS_DENIED_ERROR|18)$/.test(`${code}`) || /^(WRONGPASS|NOAUTH)/.test(message)
  );
}

function within<Result>(ms: number, work: Promise<Result>, keepAlive: boolean): Promise<Result> {
  return new Promise((resolve, reject) => {
    const late = (): void => reject(new Error(`no reply in ${ms} ms`));
    void work.then(resolve, reject).finally(realTimer(ms, late, keepAlive));
  });
}
