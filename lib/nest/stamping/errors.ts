import { BadRequestException, Catch, HttpException, Logger } from '@nestjs/common';
import { ServiceUnavailableException } from '@nestjs/common';
import type { ArgumentsHost, ExceptionFilter, Type } from '@nestjs/common';
import { type ApplicationConfig, BaseExceptionFilter, type HttpAdapterHost } from '@nestjs/core';
import { throwError } from 'rxjs';
import { SnowflakeError, type SnowflakeErrorCode } from '../../format/error.js';
import { NOT_A_PUBLIC_ID, NOT_AN_ID, NOT_FROM_CLIENT } from '../validation/check.js';
import { listOf } from '../validation/metadata.js';

const logger = new Logger('Snowflake');

/** In the form that a `ValidationPipe` gives. */
export function badRequest(message: string): BadRequestException {
  return new BadRequestException([message]);
}

const OUTAGES: SnowflakeErrorCode[] = [
  'CLOCK_BACKWARDS',
  'CLOCK_INVALID',
  'LAYOUT_EXPIRED',
  'SEQUENCE_EXHAUSTED',
  'LEASE_EXPIRED',
  'CLOSED',
];

function isOutage(error: unknown): error is SnowflakeError {
  return error instanceof SnowflakeError && OUTAGES.includes(error.code);
}

/** Whether a pipe has refused an ID. A `ValidationPipe` keeps nothing of a rule but its message. */
function isRefusal(error: unknown): error is BadRequestException {
  const text = error instanceof BadRequestException ? messageOf(error) : '';
  return [NOT_AN_ID, NOT_A_PUBLIC_ID, NOT_FROM_CLIENT].some((phrase) => text.includes(phrase));
}

function messageOf(exception: HttpException): string {
  const { message } = exception.getResponse() as { message?: unknown };
  return [message]
    .flat()
    .filter((line) => typeof line === 'string')
    .join('; ');
}

/** The client gets only the code. The message, which can name hosts, stays in the cause. */
function unavailable(cause: SnowflakeError): HttpException {
  const message = `No ID can be issued now (${cause.code}). Try again later.`;
  return new ServiceUnavailableException(message, { cause, description: 'Service Unavailable' });
}

const GRPC_CODES: Record<number, number> = { 400: 3, 503: 14 };

/**
 * What the client of a microservice or a gateway gets. Those hide every exception but their own as
 * an internal error, and drop a failed event without a word. So this is logged too.
 */
function report(exception: HttpException, transport: string, handler: string): object {
  const [statusCode, message] = [exception.getStatus(), messageOf(exception)];
  logger.warn(`${handler} refused a message: ${JSON.stringify(message)}`);
  const body = { status: 'error', statusCode, message };
  return transport === 'rpc' ? { ...body, code: GRPC_CODES[statusCode] } : body;
}

async function exceptionClassOf(transport: 'rpc' | 'ws'): Promise<Type<Error>> {
  type Package = Record<string, Type<Error>>;
  // The `try` tells bundlers that these packages are optional, and `as string` tells TypeScript.
  /* eslint-disable @typescript-eslint/no-unnecessary-type-assertion */
  try {
    return transport === 'rpc'
      ? ((await import('@nestjs/microservices' as string)) as Package).RpcException
      : ((await import('@nestjs/websockets' as string)) as Package).WsException;
  } catch (cause) {
    throw new Error(`Cannot load Nest's package for the transport '${transport}'.`, { cause });
  }
}

/** What each `WsException` of the library says. Before Nest 12, a `ws` client would not be told. */
const bodies = new WeakMap<object, object>();

/** Fails a call in its transport's own way. */
export async function fail(error: unknown, transport: string, handler: string): Promise<never> {
  const exception = isOutage(error) ? unavailable(error) : error;
  if (!(exception instanceof HttpException)) throw exception;
  if (transport !== 'rpc' && transport !== 'ws') throw exception;
  const body = report(exception, transport, handler);
  const failure = new (await exceptionClassOf(transport))(body);
  if (transport === 'ws') bodies.set(failure, body);
  throw Object.assign(failure, { cause: exception.cause });
}

/** As Nest 12 does it. Only a plain WebSocket has a `readyState`. */
function tellClient(host: ArgumentsHost, data: object): void {
  const client = host.switchToWs().getClient<Record<string, (...args: unknown[]) => void>>();
  if ('readyState' in client) client.send(JSON.stringify({ event: 'exception', data }));
  else client.emit?.('exception', data);
}

function typesCaughtBy(filter: object): Type[] {
  return listOf('caughtTypes', 'catch' in filter ? filter.constructor : filter) as Type[];
}

/**
 * Does the same when a handler's own call for an ID fails, or a pipe refuses an ID. Nest asks a
 * controller's filters before the global ones, so this one looks for those itself. Of a global
 * filter that is made for each request, only the class is known.
 */
export function fallbackFilter(
  http: () => HttpAdapterHost,
  config?: ApplicationConfig,
): ExceptionFilter {
  function globalFilterFor(error: unknown): ExceptionFilter | Type | undefined {
    const scoped = config?.getGlobalRequestFilters().map((it) => (it.metatype ?? Object) as Type);
    return [...(config?.getGlobalFilters() ?? []), ...(scoped ?? [])].reverse().find((filter) => {
      const types = typesCaughtBy(filter);
      return types.length === 0 || types.some((type) => error instanceof type);
    });
  }

  class Unhandled {
    static [Symbol.hasInstance](error: object): boolean {
      if (!isOutage(error) && !isRefusal(error)) return bodies.has(error);
      const filter = globalFilterFor(error);
      // A filter that catches everything would take an outage for an internal error.
      return !filter || (isOutage(error) && 'catch' in filter && !typesCaughtBy(filter).length);
    }
  }

  @Catch(Unhandled)
  class FallbackFilter implements ExceptionFilter {
    catch(error: SnowflakeError | HttpException, host: ArgumentsHost): unknown {
      if (isOutage(error)) logger.error(error.message);
      const exception = isOutage(error) ? unavailable(error) : error;
      const transport = host.getType<string>();
      if (transport === 'rpc' || transport === 'ws') {
        const body = bodies.get(error) ?? report(exception, transport, 'A handler');
        return transport === 'rpc' ? throwError(() => body) : tellClient(host, body);
      }
      const filter = globalFilterFor(exception);
      if (filter && 'catch' in filter) return filter.catch(exception, host);
      if (transport !== 'http') throw exception;
      return new BaseExceptionFilter(http().httpAdapter).catch(exception, host);
    }
  }
  return new FallbackFilter();
}
