import type { LeaseSnapshot, LeaseStore } from '../store.js';

/** A `Db` from the mongodb driver. Mongoose has one as `connection.db`. */
export interface MongoDb {
  readonly databaseName: string;
  readonly client?: { connect(): Promise<unknown> };
  collection(name: string, options: object): unknown;
  createCollection(name: string): Promise<unknown>;
}

interface Collection {
  aggregate(pipeline: object[]): { toArray(): Promise<Reply[]> };
  insertOne(document: object): Promise<unknown>;
  updateOne(filter: object, update: object): Promise<unknown>;
}

interface Reply {
  clock: string;
  host?: string;
  since?: string;
  records: { slot: string; record: string }[];
}

const DUPLICATE_KEY = 11000;

/** As text, so that no BSON option changes its type. */
const unixMs = (date: string): object => ({ $toString: { $toLong: date } });
const idOf = (namespace: string, slot: string): string => `${namespace}/${slot}`;

/** Leases in one collection, with a document for each record. Each call is one command. */
export class MongoStore implements LeaseStore {
  readonly name = 'MongoDB';
  private readonly collection: Collection;
  /** Whether the server answers `$indexStats`, which the readWrite role alone does not allow. */
  private tellsIdentity = true;
  private hasConnected = false;

  constructor(
    private readonly db: MongoDb,
    private readonly collectionName: string,
    private readonly createsCollection = true,
  ) {
    // The app's own settings may send reads to a secondary, which lags.
    const options = { readPreference: 'primary', readConcern: { level: 'local' } };
    this.collection = db.collection(collectionName, options) as Collection;
  }

  async read(namespace: string, keys?: readonly string[]): Promise<LeaseSnapshot> {
    // If its first try fails, a client that connects by itself never tries again.
    if (!this.hasConnected) await this.db.client?.connect();
    this.hasConnected = true;
    const filter = keys ? { _id: { $in: keys.map((key) => idOf(namespace, key)) } } : { namespace };
    const reply = await this.find(filter);
    return {
      nowMs: Number(reply.clock),
      incarnation: reply.host,
      generation: reply.since,
      location: `collection ${this.db.databaseName}.${this.collectionName}`,
      records: new Map(reply.records.map(({ slot, record }) => [slot, record])),
    };
  }

  async swap(
    namespace: string,
    slot: string,
    expected: string | undefined,
    record: string,
  ): Promise<void> {
    const _id = idOf(namespace, slot);
    try {
      await (expected === undefined
        ? this.collection.insertOne({ _id, namespace, slot, record })
        : this.collection.updateOne({ _id, record: expected }, { $set: { record } }));
    } catch (error) {
      if ((error as { code?: unknown }).code !== DUPLICATE_KEY) throw error;
    }
  }

  private async find(filter: object): Promise<Reply> {
    const known = this.tellsIdentity && (await this.findWithIdentity(filter));
    if (known) return known;

    const plain = await this.findRecords(filter);
    if (!this.tellsIdentity || !this.createsCollection) return plain;
    // The server is up, so the collection is missing, or the statistics are refused.
    await this.db.createCollection(this.collectionName).catch(() => undefined);
    const retried = await this.findWithIdentity(filter);
    this.tellsIdentity = retried !== undefined;
    return retried ?? plain;
  }

  /** An index's statistics name the server, and begin anew at a restart or in a new collection. */
  private async findWithIdentity(filter: object): Promise<Reply | undefined> {
    const pipeline = [
      { $indexStats: {} },
      { $match: { name: '_id_' } },
      { $lookup: { from: this.collectionName, pipeline: [{ $match: filter }], as: 'records' } },
      {
        $project: { records: 1, host: 1, since: unixMs('$accesses.since'), clock: unixMs('$$NOW') },
      },
    ];
    const replies = await this.collection
      .aggregate(pipeline)
      .toArray()
      .catch(() => []);
    // A sharded collection has several servers, and so no one identity.
    return replies.length === 1 ? replies[0] : undefined;
  }

  private async findRecords(filter: object): Promise<Reply> {
    const pipeline = [
      { $match: filter },
      // Gives one document, even if nothing matches.
      { $facet: { records: [{ $project: { slot: 1, record: 1 } }] } },
      { $set: { clock: unixMs('$$NOW') } },
    ];
    return (await this.collection.aggregate(pipeline).toArray())[0];
  }
}
