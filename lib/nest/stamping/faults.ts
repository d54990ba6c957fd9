// Why a handler cannot be stamped as it is. The library stops there, and never guesses.
import type { ApplicationConfig } from '@nestjs/core';
import { SnowflakeError } from '../../format/error.js';
import type { Generators } from '../generators.js';
import { generatorFor } from './issue.js';
import { hasMappedFields, isUnknownType, planOfType, reachable, type Shape } from './plan.js';
import { isInterceptor, methodsOf, Route } from './route.js';
import { state } from './state.js';

const NOTHING_TO_STAMP =
  'has nothing to stamp. Give it a payload whose class has a @SnowflakeId() field. For an array, ' +
  "an interface or a schema, use @StampIds({ dto: ItemDto }) or @StampIds({ fields: ['id'] }).";
const NOT_FOUND =
  'was not found at startup. Import SnowflakeModule.forRoot(), and provide the class itself.';
const MESSAGE =
  'takes a message, which may create a row or carry the IDs of one. Add @StampIds() for new IDs, ' +
  '@KeepIds() for those that arrive, or @StampIds({ keep: true }) for both.';
const MAPPED_TYPE =
  'takes a mapped type such as PartialType, which may be an update or a search. Add @StampIds() ' +
  'for new IDs, @StampIds({ request: false }) for none, or @KeepIds() for those that arrive.';
const UNKNOWN_CLASS =
  'takes a payload whose class is unknown, such as an array or an interface. Add ' +
  '@StampIds({ dto: ItemDto }) for new IDs, @StampIds({ dto: ItemDto, request: false }) for none, ' +
  'or @KeepIds({ dto: ItemDto }) for those that arrive. If it has no marked field, add @KeepIds().';

/** Throws one error that lists every handler of an app that cannot be stamped as it is. */
export function checkApp(routes: Route[], config: ApplicationConfig, generators: Generators): void {
  const scoped = config.getGlobalRequestInterceptors().map(({ metatype }) => metatype);
  const isGlobal = [...config.getGlobalInterceptors(), ...scoped].some(isInterceptor);
  refuseFaults(routes, (route) => {
    const isIntercepted = isGlobal || route.isBound;
    return unclearIn(route, isIntercepted) ?? unsuitedIn(route, isIntercepted, generators);
  });
}

/** Startup does not see every binding of the interceptor, so the first call checks again. */
export function checkCall(route: Route): void {
  const isMissed = route.payloads.length > 0 && !route.wrapper;
  refuseFaults([route], () => (isMissed ? NOT_FOUND : unclearIn(route, true)));
}

function refuseFaults(routes: Route[], faultOf: (route: Route) => string | undefined): void {
  const faults = routes.map(faultOf);
  const list = faults.map((fault, at) => fault && `\n- ${routes[at].name} ${fault}`).join('');
  if (list)
    throw new SnowflakeError('INVALID_OPTION', `Cannot stamp IDs in these handlers:${list}`);
}

/** What is unclear about a handler, and the fix. */
function unclearIn(route: Route, isIntercepted: boolean): string | undefined {
  const { kind, isBoundToMethod } = route;
  const shapes = route.payloads.map(({ shape }) => shape);
  const fills = route.canFill(isIntercepted);
  const untyped = fills ? untypedIn(shapes) : undefined;
  if (untyped) return untyped;
  if (route.declared) return fills && !route.hasWork ? NOTHING_TO_STAMP : undefined;
  if (!isIntercepted) return undefined;
  const isMessage = kind === 'message' || kind === 'grpc' || kind === 'event';
  if (isMessage && shapes.length > 0 && !isBoundToMethod) return MESSAGE;
  const isExplicit = isBoundToMethod && kind === 'http';
  if (fills && !isExplicit && shapes.some(hasMappedFields)) return MAPPED_TYPE;
  // The arguments of a GraphQL query are filters, and often lists of scalars.
  return state.hasMarks && kind !== 'query' && kind !== 'field'
    ? hiddenIn(route, fills)
    : undefined;
}

function untypedIn(shapes: Shape[]): string | undefined {
  const [name] = shapes.flatMap(reachable).flatMap(({ untyped }) => untyped);
  return (
    name && `takes ${name}, which holds DTOs of an unknown class. Add @Type(() => ItemDto) to it.`
  );
}

/** A payload may hide marks. That is suspected only where the app shows that it expects some. */
function hiddenIn(route: Route, fills: boolean): string | undefined {
  const types = route.parameters.flatMap(({ source, type }) =>
    source === 'payload' ? [type] : [],
  );
  const shape = { plans: types.flatMap((type) => planOfType(type) ?? []) };
  const fault = types.some(isUnknownType) ? UNKNOWN_CLASS : fills ? untypedIn([shape]) : undefined;
  if (!fault || route.isBoundToMethod) return fault;
  const takesMarks = (method: string): boolean => new Route(route.host, method).payloads.length > 0;
  return methodsOf(route.host).some(takesMarks) ? fault : undefined;
}

/** Which of a handler's fields has no generator that suits it. */
function unsuitedIn(
  route: Route,
  isIntercepted: boolean,
  generators: Generators,
): string | undefined {
  const shapes = route.canFill(isIntercepted) ? route.payloads.map(({ shape }) => shape) : [];
  const plans = shapes.concat(route.reply ?? []).flatMap(reachable);
  for (const field of plans.flatMap(({ fields }) => fields)) {
    try {
      generatorFor(field, generators);
    } catch (error) {
      const name = field.dto ? `${field.dto.name}.${field.keys[0]}` : field.keys[0];
      return `cannot fill ${name}. ${(error as Error).message}`;
    }
  }
  return undefined;
}
