import type { ObjectLiteral } from 'typeorm';
import type { ColumnMetadata } from './columns.js';

/**
 * The IDs of an insert that is under way. TypeORM pairs returned rows with objects by position, so
 * once `orIgnore()` has skipped a row, each object is handed the ID of a later one.
 */
export class SentIds {
  private readonly ids = new Map<ObjectLiteral, unknown>();
  private readonly lastSenders = new Map<string, ObjectLiteral>();

  constructor(private readonly key: ColumnMetadata) {}

  add(entity: ObjectLiteral): void {
    const id: unknown = this.key.getEntityValue(entity);
    this.ids.set(entity, id);
    this.lastSenders.set(String(id), entity);
  }

  /** Gives an object back its ID if it now has a later one's. Objects come in the order sent. */
  restore(entity: ObjectLiteral): void {
    const sent = this.ids.get(entity);
    if (!this.ids.delete(entity)) return;
    if (this.lastSenders.get(String(sent)) === entity) this.lastSenders.delete(String(sent));
    const returned = String(this.key.getEntityValue(entity));
    if (this.lastSenders.has(returned)) this.key.setEntityValue(entity, sent);
  }
}
