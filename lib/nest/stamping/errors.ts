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

interface Transport {
  Exception: Type<Error>;
  BaseWsExceptionFilter: Type<ExceptionFilter>;
}

async function load(transport: 'rpc' | 'ws'): Promise<Transport> {
  type Package = Transport & Record<'RpcException' | 'WsException', Type<Error>>;
  // The `try` tells bundlers that these packages are optional, and `as string` tells TypeScript.
  /* eslint-disable @typescript-eslint/no-unnecessary-type-assertion */
  try {
    const loaded = (await (transport === 'rpc'
      ? import('@nestjs/microservices' as string)
      : import('@nestjs/websockets' as string))) as Package;
    return { ...loaded, Exception: transport === 'rpc' ? loaded.RpcException : loaded.WsException };
  } catch (cause) {
    throw new Error(`Cannot load Nest's package for the transport '${transport}'.`, { cause });
  }
}

/** Fails a call in its transport's own way. */
export async function fail(error: unknown, transport: string, handler: string): Promise<never> {
  const exception = isOutage(error) ? unavailable(error) : error;
  if (!(exception instanceof HttpException)) throw exception;
  if (transport !== 'rpc' && transport !== 'ws') throw exception;
  const body = report(exception, transport, handler);
  throw Object.assign(new (await load(transport)).Exception(body), { cause: exception.cause });
}

/**
 * Does the same when a handler's own call for an ID fails, or a pipe refuses an ID, unless a filter
 * of the app takes the error.
 */
export function fallbackFilter(
  config: ApplicationConfig,
  http: () => HttpAdapterHost,
): ExceptionFilter {
  // Nest asks a controller's filters before the global ones, so this one looks for those itself.
  class Unhandled {
    static [Symbol.hasInstance](error: unknown): boolean {
      if (!isOutage(error) && !isRefusal(error)) return false;
      return ![
        ...config.getGlobalFilters().map((filter) => filter.constructor),
        ...config.getGlobalRequestFilters().map(({ metatype }) => metatype ?? Object),
      ].some((filter) => {
        const types = listOf('caughtTypes', filter) as Type[];
        return types.length === 0 || types.some((type) => error instanceof type);
      });
    }
  }

  @Catch(Unhandled)
  class FallbackFilter implements ExceptionFilter {
    catch(error: SnowflakeError | HttpException, host: ArgumentsHost): unknown {
      if (isOutage(error)) logger.error(error.message);
      const exception = isOutage(error) ? unavailable(error) : error;
      const transport = host.getType<string>();
      if (transport === 'http') {
        return new BaseExceptionFilter(http().httpAdapter).catch(exception, host);
      }
      if (transport !== 'rpc' && transport !== 'ws') throw exception;
      const body = report(exception, transport, 'A handler');
      if (transport === 'rpc') return throwError(() => body);
      return load(transport).then(({ BaseWsExceptionFilter, Exception }) => {
        new BaseWsExceptionFilter().catch(new Exception(body), host);
      });
    }
  }
  return new FallbackFilter();
}
