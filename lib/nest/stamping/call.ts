import type { CallHandler, ExecutionContext } from '@nestjs/common';
import { concatMap, from, type Observable, tap } from 'rxjs';
import { layoutOf } from '../../format/codec.js';
import { SnowflakeError } from '../../format/error.js';
import { isId } from '../../format/id.js';
import type { Generators } from '../generators.js';
import { BIGINT_BITS, inputFault, NOT_FROM_CLIENT } from '../validation/check.js';
import { badRequest, fail } from './errors.js';
import { type Blank, fill, fillReply, remove, write } from './issue.js';
import { isDefault } from './marker.js';
import { originsOf } from './origins.js';
import type { Fields, IdField } from './plan.js';
import { type Payload, REFUSE, type Route, type Row, type Rule } from './route.js';
import { state } from './state.js';
import { classOf, copyOf, type Dto, Walk } from './walk.js';

const CALL = Symbol.for('nestjs-snowflake-id/call');

type Context = ExecutionContext & { [CALL]?: Call };

/** One call of a handler. What was sent is read before the pipes, and IDs are made after them. */
export class Call {
  /** The DTOs of each payload, as they went into the pipes. */
  private readonly sent: Dto[][] = [];
  /** Each ID that is to be kept, with the paths at which it was sent. */
  private kept: Map<string, string[]> | undefined = undefined;
  private request: object | undefined = undefined;
  /** The payloads that were sent as a bare ID, from which a pipe may load a stored row. */
  private lookUps: Payload[] | undefined = undefined;
  private blanks: Blank[] = [];
  /** The objects that an earlier try of this call has stamped, each as it was then. */
  private tried: Map<Fields, Fields> | undefined = undefined;

  constructor(
    private readonly route: Route,
    private readonly row: Row,
    private readonly generators: Generators,
    private readonly transport: string,
  ) {}

  /** The call whose pipes have made these arguments. There is none if the app calls the method. */
  static take(wrapper: object, args: unknown[]): Call | undefined {
    const ofRequest = state.callOfRequest.get(args[args.length - 1] as object);
    const call = (ofRequest ?? state.currentCall()) as Call | undefined;
    if (!call || call.route.wrapper !== wrapper) return undefined;
    if (ofRequest) args.pop();
    call.leavePipes();
    return call;
  }

  /** Reads what was sent, and starts the pipes. */
  start(context: Context, next: CallHandler): Observable<unknown> {
    this.tried = context[CALL]?.undo();
    context[CALL] = this;
    try {
      this.read(context.getArgs());
    } catch (error) {
      return from(this.fail(error));
    }
    if (this.request) state.callOfRequest.set(this.request, this);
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
      this.blanks = this.findBlanks(args);
      return fill(this.blanks, this.generators)?.catch((error) => this.fail(error));
    } catch (error) {
      return this.fail(error);
    }
  }

  /** For a call that has no request to carry it, or has IDs that a validator must let pass. */
  private enterPipes(next: CallHandler): Observable<unknown> {
    const leave = (): void => this.leavePipes();
    return state.enter(this, () => next.handle()).pipe(tap({ error: leave, complete: leave }));
  }

  /** Gives way to a second binding of the interceptor, or to a retry, which gets the same IDs. */
  private undo(): Map<Fields, Fields> {
    this.leavePipes();
    const tried = this.tried ?? new Map<Fields, Fields>();
    for (const { sent, field } of this.blanks) {
      if (sent && !tried.has(sent)) tried.set(sent, { ...sent });
      if (sent) remove(sent, field);
    }
    return tried;
  }

  private leavePipes(): void {
    if (this.request) state.callOfRequest.delete(this.request);
    state.leave(this);
  }

  private fail(error: unknown): Promise<never> {
    return fail(error, this.transport, this.route.name);
  }

  private read(args: unknown[]): void {
    const { transport } = this;
    if (transport === 'http') this.request = args[0] as object;
    const holder = (this.request ?? args) as Fields;
    const name = this.request ? 'body' : transport === 'rpc' ? 0 : 1;
    const copies = this.request ? undefined : new Set<Fields>();
    // The handlers of an event share its payload, and the uses of a GraphQL variable its value.
    const isOwn = (value: Fields): boolean =>
      transport === 'http' ||
      (transport === 'graphql' && value === args[1]) ||
      !!(copies?.has(value) || this.tried?.has(value));
    for (const payload of this.route.payloads) {
      const { key, shape } = payload;
      const [whole, walk] = [holder[name] as Fields, new Walk(isOwn)];
      const value = key ? whole?.[key] : whole;
      if (typeof value !== 'object' && isId(value, 64)) (this.lookUps ??= []).push(payload);
      const found = walk.through(value, shape);
      if (!Object.is(found, value)) {
        holder[name] = key
          ? Object.assign(isOwn(whole) ? whole : copyOf(whole), { [key]: found })
          : found;
      }
      this.sent.push(walk.dtos);
      for (const dto of walk.dtos) {
        copies?.add(dto.object);
        for (const field of dto.plan.fields) {
          const id = this.idToKeep(dto, field, this.ruleAt(dto, payload), false);
          if (id === undefined) remove(dto.object, field);
          else this.keep(id, dto.path + field.keys[0]);
        }
      }
    }
  }

  private keep(id: string, path: string): void {
    const kept = (this.kept ??= new Map<string, string[]>());
    if (!kept.get(id)?.push(path)) kept.set(id, [path]);
  }

  /** Applies the table again, since a pipe can bring out IDs, as when it parses JSON text. */
  private findBlanks(args: unknown[]): Blank[] {
    const missing =
      this.kept && new Map([...this.kept].map(([id, paths]) => [id, paths.toReversed()]));
    const blanks: Blank[] = [];
    this.route.payloads.forEach((payload, at) => {
      const before = this.sent[at] ?? [];
      // A pipe may give one plain default to every call.
      const walk = new Walk((value) => classOf(value) !== undefined, before);
      args[payload.index] = walk.through(args[payload.index], payload.shape);
      const origins = this.row.below.fills ? originsOf(walk.dtos, before) : [];
      walk.dtos.forEach((dto, index) => {
        const rule = this.ruleAt(dto, payload);
        const sent = origins[index];
        for (const field of dto.plan.fields) {
          const id = this.idToKeep(dto, field, rule, true);
          if (id !== undefined) {
            write(dto.object, field, id);
            missing?.get(id)?.pop();
            continue;
          }
          remove(sent && rule.fills ? sent : dto.object, field);
          if (rule.fills) blanks.push({ dto, field, sent, tried: sent && this.tried?.get(sent) });
        }
      });
    });
    const dropped = missing && [...missing.values()].find((paths) => paths.length > 0);
    if (dropped) throw droppedId(this.route, dropped.at(-1)!);
    return blanks;
  }

  private ruleAt({ path }: Dto, payload: Payload): Rule {
    const rule = path === '' && !payload.shape.item ? this.row.top : this.row.below;
    const isGuess = rule.sent === 'remove' && !this.route.declared;
    return isGuess && this.lookUps?.includes(payload) ? REFUSE : rule;
  }

  /** The ID in a field, if there is one and the table keeps it. Throws if the table refuses it. */
  private idToKeep(dto: Dto, field: IdField, { sent }: Rule, isPiped: boolean): string | undefined {
    if (sent === 'remove') return undefined;
    let id: string | undefined;
    for (const key of field.allKeys) {
      const value = dto.object[key];
      if (this.isEmpty(value, sent)) continue;
      const isNew = isPiped && !this.keeps(value);
      if (isNew && classOf(dto.object) && isDefault(dto.object, key, value)) continue;
      if (sent === 'refuse') throw badRequest(`${dto.path}${key} ${NOT_FROM_CLIENT}`);
      const bits = this.bitsOf(field);
      if (!isId(value, bits)) throw badRequest(inputFault(dto.path + key, value, bits));
      if (id !== undefined && id !== String(value)) {
        throw badRequest(`${dto.path}${key} must be the same ID as ${field.keys[0]}`);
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

function droppedId({ name }: Route, path: string): SnowflakeError {
  return new SnowflakeError(
    'INVALID_OPTION',
    `A pipe of ${name} dropped or changed ${path}, an ID that was to be kept. Let it through: ` +
      'give each property above it @ValidateNested(), add it to the schema, or give it @Expose().',
  );
}
