import { SnowflakeError } from '../../../format/error.js';

export function hasMethods(client: unknown, ...names: string[]): boolean {
  const members = Object(client) as Record<string, unknown>;
  return names.every((name) => typeof members[name] === 'function');
}

/** An object literal with this method is the user's own wrapper, so it is taken on trust. */
export function isWrapper(client: unknown, method: string): boolean {
  return hasMethods(client, method) && typeName(client) === 'Object';
}

/** The `sql` of postgres.js and a Knex instance are functions too, but take other arguments. */
export function isQueryFunction(client: unknown): boolean {
  return (
    typeof client === 'function' && !hasMethods(client, 'unsafe') && !hasMethods(client, 'raw')
  );
}

/** Names only the type of what was passed, because a URL or a client holds a password. */
export function wrongClient(client: unknown, fix: string): SnowflakeError {
  const type = typeName(client);
  const hint =
    { Promise: 'Await it first. ', string: 'A URL goes in the leaseUrl option. ' }[type] ?? '';
  return new SnowflakeError(
    'INVALID_OPTION',
    `Invalid lease client: a value of type ${type}. ${hint}${fix}`,
  );
}

function typeName(value: unknown): string {
  if (value === null) return 'null';
  return typeof value === 'object' ? (value.constructor?.name ?? 'Object') : typeof value;
}
