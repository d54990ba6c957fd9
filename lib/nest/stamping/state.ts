import { AsyncLocalStorage } from 'node:async_hooks';
import { processState } from '../../process-state.js';

/** A call of a handler, as the code that runs in its pipes sees it. */
interface CallInPipes {
  keeps(value: unknown): boolean;
}

class ReturnsArgument {
  constructor(object: object) {
    return object;
  }
}

/** Adds a private field to any object. Nothing else sees it, and it costs far less than a WeakSet. */
class Stamped extends ReturnsArgument {
  readonly #isStamped = true;

  static has(object: object): boolean {
    return #isStamped in object && object.#isStamped;
  }
}

/** What stamping remembers for the whole process. */
class StampingState {
  /** Whether `@SnowflakeId()` has been used at all. */
  private marked = false;
  private readonly storage = new AsyncLocalStorage<CallInPipes>();
  private readonly inPipes = new WeakSet<CallInPipes>();
  private countInPipes = 0;
  /** Not a property of the request, since adding one is slow on Express. */
  private readonly ofRequest = new WeakMap<object, CallInPipes>();

  get hasMarks(): boolean {
    return this.marked;
  }

  noteMark(): void {
    this.marked = true;
  }

  /** Lets an instance pass its rules when the handler validates it again. */
  noteStamped(dto: object): void {
    if (!Stamped.has(dto)) new Stamped(dto);
  }

  isStamped(dto: object): boolean {
    return Stamped.has(dto);
  }

  attach(call: CallInPipes, request: object): void {
    this.ofRequest.set(request, call);
  }

  callOf(request: unknown): CallInPipes | undefined {
    return this.ofRequest.get(request as object);
  }

  /** Nest tells a pipe nothing of the call that it serves, so the async context does. */
  enter<Result>(call: CallInPipes, startPipes: () => Result): Result {
    this.inPipes.add(call);
    this.countInPipes++;
    return this.storage.run(call, startPipes);
  }

  currentCall(): CallInPipes | undefined {
    const call = this.storage.getStore();
    return call && this.inPipes.has(call) ? call : undefined;
  }

  /** Before Node 24, a storage in use slows every promise. So it is on only while pipes run. */
  leave(call: CallInPipes, request: object | undefined): void {
    if (request) this.ofRequest.delete(request);
    if (this.countInPipes === 0 || !this.inPipes.delete(call)) return;
    if (--this.countInPipes === 0) this.storage.disable();
  }
}

export const state = processState('stamping', () => new StampingState());
