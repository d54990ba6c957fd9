import { AsyncLocalStorage } from 'node:async_hooks';
import { processState } from '../../process-state.js';

/** A call of a handler, as the code that runs in its pipes sees it. */
interface CallInPipes {
  keeps(value: unknown): boolean;
}

/** What stamping remembers for the whole process. */
class StampingState {
  /** Whether any class has a `@SnowflakeId()`. */
  hasMarks = false;
  /** Instances that may pass their rules if the handler validates them again. */
  readonly stamped = new WeakSet<object>();
  /** Not a property of the request, since adding one is slow on Express. */
  readonly callOfRequest = new WeakMap<object, CallInPipes>();
  private readonly storage = new AsyncLocalStorage<CallInPipes>();
  private readonly inPipes = new WeakSet<CallInPipes>();
  private countInPipes = 0;

  noteMark(): void {
    this.hasMarks = true;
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
  leave(call: CallInPipes): void {
    if (this.countInPipes === 0 || !this.inPipes.delete(call)) return;
    if (--this.countInPipes === 0) this.storage.disable();
  }
}

export const state = processState('stamping', () => new StampingState());
