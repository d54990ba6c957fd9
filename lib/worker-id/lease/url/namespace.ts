import { type Header, HEADER_KEY, type IdSpace } from '../records.js';
import type { LeaseStore } from '../store.js';

/** A generator with a name, which may have another layout than the default generator. */
export interface NamedPlacement {
  /** Whether it takes the namespace itself when no layout has it yet. */
  readonly takesUnused: boolean;
}

/**
 * The namespace under which a layout's leases are kept. One namespace has one layout, so a named
 * generator with another one gets `<namespace>/<signature>`. The records decide wherever they can,
 * so that every service and the CLI reach the same answer.
 */
export async function leaseNamespace(
  store: LeaseStore,
  { namespace, layout: { signature } }: IdSpace,
  named?: NamedPlacement,
): Promise<string> {
  const layoutIn = async (name: string): Promise<string | undefined> => {
    const text = (await store.read(name, [HEADER_KEY])).records.get(HEADER_KEY);
    return text && (JSON.parse(text) as Header).layout;
  };
  const owner = await layoutIn(namespace);
  if (owner === signature) return namespace;
  const own = `${namespace}/${signature}`;
  if (named && (owner || !named.takesUnused)) return own;
  return (await layoutIn(own)) ? own : namespace;
}

/** Sends every call to the layout's namespace. The first call to succeed settles which that is. */
export function inLeaseNamespace(
  store: LeaseStore,
  space: IdSpace,
  named?: NamedPlacement,
): LeaseStore {
  let settled: string | undefined;
  const resolve = async (): Promise<string> => {
    const found = settled ?? (await leaseNamespace(store, space, named));
    return (settled ??= found);
  };
  return {
    name: store.name,
    read: async (_, keys) => store.read(await resolve(), keys),
    swap: async (_, ...write) => store.swap(await resolve(), ...write),
  };
}
