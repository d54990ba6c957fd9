import type { Layout } from '../../format/layout.js';
import type { Claim } from '../../generator/claim.js';
import type { GeneratorSettings } from '../../generator/generator.js';
import { systemClock } from '../../options/environment.js';
import type { Log, WorkerLease } from '../../options/types.js';
import { processState } from '../../process-state.js';
import { HostLocks } from './host-locks.js';
import { LeaseKeeper } from './keeper.js';
import { type LeaseOptions, readTerms } from './lease.js';
import { Placement } from './placement.js';
import type { LeaseStore } from './store.js';
import { realTimer } from './timer.js';

/** A store on a connection that the library opened, and so must close. */
export interface LeaseConnection {
  readonly store: LeaseStore;
  close(): Promise<void>;
}

/** A store that the library connects to by itself. */
export interface Connector {
  /** The kind of store, for messages. */
  readonly name: string;
  /** Equal for connectors that reach the same records. It is never shown. */
  readonly key: string;
  /** Called once. The store connects at its first call, and again after it has lost the connection. */
  open(): Promise<LeaseConnection>;
}

/**
 * A lease on a connection that is opened at the claim, and closed once the lease is given back.
 * Generators of one process that ask for the same lease share it. With a `range`, it also takes the
 * host's lock.
 * @param isNamed Whether it is for a named generator, which may be a guest in the namespace.
 */
export function connectedLease(
  connector: Connector,
  options: LeaseOptions = {},
  isNamed = false,
): WorkerLease {
  return {
    store: connector.name,
    claim(settings, log) {
      const leases = processState('leases', () => new Set<SharedLease>());
      const key = JSON.stringify([
        connector.key,
        settings.namespace,
        settings.datacenterId,
        options,
      ]);
      const open = (placement: Placement): Promise<Connected> =>
        connect(connector, options, settings, log, placement);
      const lease =
        [...leases].find((other) => other.serves(key, settings.layout, ownClock(settings))) ??
        new SharedLease(leases, key, settings, open);
      return lease.join(isNamed);
    },
  };
}

type Connected = readonly [LeaseKeeper, LeaseConnection];

async function connect(
  connector: Connector,
  options: LeaseOptions,
  settings: GeneratorSettings,
  log: Log,
  placement: Placement,
): Promise<Connected> {
  const terms = readTerms(options)(settings.layout);
  const locks = options.range && new HostLocks(settings);
  const connection = await connector.open();
  try {
    const { store } = connection;
    const keeper = new LeaseKeeper(store, terms, settings, log, realTimer, locks, placement);
    return [await keeper.acquire(), connection];
  } catch (error) {
    await connection.close();
    throw error;
  }
}

/** Each copy of the library has its own function for the system clock. */
const ownClock = ({ clock }: GeneratorSettings): unknown => clock !== systemClock && clock;

/** One lease and its connection. It is listed in `leases` until its last user leaves. */
class SharedLease {
  private readonly placement: Placement;
  private readonly connected: Promise<Connected>;
  private users = 0;
  private isDraining = false;

  constructor(
    private readonly leases: Set<SharedLease>,
    private readonly key: string,
    private readonly settings: GeneratorSettings,
    open: (placement: Placement) => Promise<Connected>,
  ) {
    this.placement = new Placement(settings.layout, true);
    this.connected = open(this.placement);
    leases.add(this);
    this.connected.catch(() => leases.delete(this));
  }

  serves(key: string, layout: Layout, clock: unknown): boolean {
    return (
      key === this.key && clock === ownClock(this.settings) && layout.equals(this.settings.layout)
    );
  }

  async join(isNamed: boolean): Promise<Claim> {
    if (!isNamed) this.placement.includeDefault();
    this.users++;
    const [keeper, connection] = await this.connected;
    return {
      sequence: keeper.sequence,
      origin: keeper.origin,
      workerId: () => keeper.workerId(),
      leaseState: () => keeper.leaseState(),
      pendingRenewal: () => keeper.pendingRenewal(),
      release: async (isDraining = false) => {
        // A user that left earlier may still be draining, from the same sequence.
        this.isDraining ||= isDraining;
        if (--this.users > 0) return;
        this.leases.delete(this);
        await keeper.release(this.isDraining);
        await connection.close();
      },
    };
  }
}
