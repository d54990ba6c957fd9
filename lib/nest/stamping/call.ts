import type { CallHandler, ExecutionContext } from '@nestjs/common';
import { concatMap, from, type Observable, tap } from 'rxjs';
import { layoutOf } from '../../format/codec.js';
import { SnowflakeError } from '../../format/error.js';
import { isId } from '../../format/id.js';
import type { Generators } from '../generators.js';
import { BIGINT_BITS, inputFault, NOT_FROM_CLIENT } from '../validation/check.js';
import { badRequest, fail } from './errors.js';
import { type Blank, fill, fillReply, mergeRepeats } from './issue.js';
import { defaultOf } from './marker.js';
import type { Fields, IdField } from './plan.js';
import type { Route, Row, Rule } from './route.js';
import { state } from './state.js';
import { classOf, Place, Walk } from './walk.js';

const CALL = Symbol.for('nestjs-snowflake-id/call');

type Context = ExecutionContext & { [CALL]?: Call };

const OWN = { isShared: () => false };

/** A pipe may give one plain default to every call. */
const isPlain = (value: object): boolean => !classOf(value);

/** One call of a handler. What was sent is read before the pipes, and IDs are made after them. */
export class Call {
  /** The objects of each payload, as they went into the pipes. */
  private readonly sent: Place[][] = [];
  private kept: Set<string> | undefined = undefined;
  private request: object | undefined = undefined;

  constructor(
    private readonly route: Route,
    private readonly row: Row,
    private readonly generators: Generators,
    private readonly transport: string,
  ) {}

  /** The call whose pipes have made these arguments. There is none if the app calls the method. */
  static take(wrapper: object, args: unknown[]): Call | undefined {
    const ofRequest = state.callOf(args[args.length - 1]);
    const call = (ofRequest ?? state.currentCall()) as Call | undefined;
    if (!call || call.route.wrapper !== wrapper) return undefined;
    if (ofRequest) args.pop();
    call.leavePipes();
    return call;
  }

  /** Reads what was sent, and starts the pipes. */
  start(context: Context, next: CallHandler): Observable<unknown> {
    // The interceptor can be bound twice. The later one sees the payload as the pipes will.
    context[CALL]?.leavePipes();
    context[CALL] = this;
    try {
      this.read(context.getArgs());
    } catch (error) {
      return from(this.fail(error));
    }
    if (this.request) state.attach(this, this.request);
    const replies = this.request && !this.kept ? next.handle() : this.enterPipes(next);
    const { reply: shape } = this.route;
    if (!shape) return replies;
    return replies.pipe(
      concatMap((reply) => fillReply(reply, shape, this.generators).catch((it) => this.fail(it))),
    );
  }

  /** Whether a value is an ID that was sent with this call and is to be kept. */
  keeps(value: unknown): boolean {
    return isId(value, 64) && !!this.kept?.has(String(value));
  }

  /** Stamps the output of the pipes, in `args`. There is a promise if that waits or fails. */
  stamp(args: unknown[]): Promise<void> | undefined {
    try {
      return fill(this.findBlanks(args), this.generators)?.catch((error) => this.fail(error));
    } catch (error) {
      return this.fail(error);
    }
  }

  /** For a call that has no request to carry it, or has IDs that a validator must let pass. */
  private enterPipes(next: CallHandler): Observable<unknown> {
    const leave = (): void => this.leavePipes();
    return state.enter(this, () => next.handle()).pipe(tap({ error: leave, complete: leave }));
  }

  private leavePipes(): void {
    state.leave(this, this.request);
  }

  private fail(error: unknown): Promise<never> {
    return fail(error, this.transport, this.route.name);
  }

  private read(args: unknown[]): void {
    const { transport } = this;
    if (transport === 'http') this.request = args[0] as object;
    const holder = new Place((this.request ?? args) as Fields);
    const name = this.request ? 'body' : transport === 'rpc' ? 0 : 1;
    // The handlers of an event share its payload, and the uses of a GraphQL variable its value.
    const options = this.request
      ? OWN
      : { isShared: (value: object) => transport !== 'graphql' || value !== args[1] };
    for (const { key, shape } of this.route.payloads) {
      const whole = key && (Object(holder.value[name]) as Fields);
      const parent = whole ? new Place(whole, options.isShared(whole), holder, name) : holder;
      const { places } = new Walk(parent, key || name, shape, options);
      this.sent.push(places);
      for (const place of places) {
        for (const field of place.fields) {
          const id = this.idToKeep(place, field, false);
          if (id === undefined) place.remove(field);
          else (this.kept ??= new Set()).add(id);
        }
      }
    }
  }

  /** Applies the table again, since a pipe can bring out IDs, as when it parses JSON text. */
  private findBlanks(args: unknown[]): Blank[] {
    const { payloads } = this.route;
    const holder = new Place(args as unknown as Fields);
    const missing = this.kept && new Set(this.kept);
    const blanks: Blank[] = [];
    for (let at = 0; at < payloads.length; at++) {
      const [{ index, key, shape }, before] = [payloads[at], this.sent[at] ?? []];
      const { places } = new Walk(holder, index, shape, { isShared: isPlain, before });
      // Audit logs read the new IDs in `req.body`, of which a pipe may have made a copy.
      const body = this.request && places[0] !== before[0] ? before[0]?.value : undefined;
      for (const place of places) {
        for (const field of place.fields) {
          const id = this.idToKeep(place, field, true);
          if (id !== undefined) {
            place.write(field, id);
            missing?.delete(id);
          } else if (this.ruleAt(place).fills) {
            const original = body && place.counterpartIn(body);
            blanks.push({ place, field, key, copies: original && [new Place(original)] });
          } else place.remove(field);
        }
      }
    }
    if (missing?.size) throw droppedId(this.route);
    return payloads.length > 1 ? mergeRepeats(blanks) : blanks;
  }

  private ruleAt({ parent, shape }: Place): Rule {
    return parent!.shape || shape!.container ? this.row.below : this.row.top;
  }

  /** The ID in a field, if there is one and the table keeps it. Throws if the table refuses it. */
  private idToKeep(place: Place, field: IdField, isAfterPipes: boolean): string | undefined {
    const { sent } = this.ruleAt(place);
    if (sent === 'remove') return undefined;
    let id: string | undefined;
    for (const key of field.allKeys) {
      const value = place.value[key];
      if (this.isEmpty(value, sent)) continue;
      const isNew = isAfterPipes && !this.keeps(value);
      if (isNew && field.dto && defaultOf(field.dto, key) !== undefined) continue;
      if (sent === 'refuse') throw badRequest(`${place.pathTo(key)} ${NOT_FROM_CLIENT}`);
      const bits = this.bitsOf(field);
      if (!isId(value, bits)) throw badRequest(inputFault(place.pathTo(key), value, bits));
      if (id !== undefined && id !== String(value)) {
        throw badRequest(`${place.pathTo(key)} must be the same ID as ${field.keys[0]}`);
      }
      id = String(value);
    }
    return id;
  }

  private isEmpty(value: unknown, sent: Rule['sent']): boolean {
    if (value === undefined || value === null) return true;
    // Protobuf has no empty field: one that was left out arrives as zero.
    if (this.route.kind === 'grpc') return /^0?$/.test(`${value as string}`);
    return value === '' && sent === 'keep';
  }

  private bitsOf({ type, generator }: IdField): number {
    const bits = layoutOf(this.generators.find(generator))?.bits ?? BIGINT_BITS;
    return type === 'number' ? Math.min(bits, 53) : bits;
  }
}

function droppedId({ name }: Route): SnowflakeError {
  return new SnowflakeError(
    'INVALID_OPTION',
    `A pipe of ${name} dropped or changed an ID that was to be kept. Let the field through, for ` +
      'example by adding it to the schema or by giving it @Expose().',
  );
}
