import { type ExecutionContext, ServiceUnavailableException } from '@nestjs/common';
import { SnowflakeError } from '../../format/error.js';

class IdsUnavailable extends ServiceUnavailableException {}

/** The client gets only the code. The message, which can name hosts, stays in the cause. */
export function unavailable(cause: unknown): never {
  if (!(cause instanceof SnowflakeError)) throw cause;
  const message = `No ID can be issued now (${cause.code}). Try again later.`;
  throw new IdsUnavailable(message, { cause, description: 'Service Unavailable' });
}

const GRPC_UNAVAILABLE = 14;

type Exceptions = Record<'RpcException' | 'WsException', new (error: object) => Error>;

/** Microservices and gateways hide every exception but their own as an internal error. */
export async function rethrowFor(context: ExecutionContext, error: unknown): Promise<never> {
  if (!(error instanceof IdsUnavailable)) throw error;
  const body = { status: 'error', statusCode: 503, message: error.message };
  let translated: Error = error;
  // The `try` tells bundlers that these packages are optional, and `as string` tells TypeScript.
  /* eslint-disable @typescript-eslint/no-unnecessary-type-assertion */
  try {
    if (context.getType() === 'rpc') {
      const { RpcException } = (await import('@nestjs/microservices' as string)) as Exceptions;
      translated = new RpcException({ ...body, code: GRPC_UNAVAILABLE });
    } else if (context.getType() === 'ws') {
      const { WsException } = (await import('@nestjs/websockets' as string)) as Exceptions;
      translated = new WsException(body);
    }
  } catch {
    throw error;
  }
  throw Object.assign(translated, { cause: error.cause });
}
