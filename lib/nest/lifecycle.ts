// The end of an app, in the cases that a provider's own hooks miss.
import type { ModulesContainer } from '@nestjs/core';
import { sleep } from '../generator/wait.js';

type Module = NonNullable<ReturnType<ModulesContainer['get']>>;
type Wrapper = NonNullable<ReturnType<Module['providers']['get']>>;

/** Nest calls no hook in a lazily loaded module, so the hook goes in its own core module. */
export function onShutdown(modules: ModulesContainer, hook: () => Promise<void>): void {
  const [coreModule] = modules.values();
  coreModule.addProvider({
    provide: Symbol('Snowflake'),
    useValue: { onApplicationShutdown: hook },
  });
}

/**
 * Whether a provider or controller fails to be made, in the boot that makes `token`. Nest then
 * gives no app to close, and calls no hook.
 */
export async function bootFails(modules: ModulesContainer, token: symbol): Promise<boolean> {
  const [, rootModule] = modules.values();
  const eager = new Set([rootModule]);
  for (const module of eager) module.imports.forEach((imported) => eager.add(imported));
  // A lazy module is part of an app that runs already, and ends with it.
  if (![...eager].some(({ providers }) => providers.has(token))) return false;

  const waiting = new Set(
    [...eager].flatMap((it) => [
      ...it.providers.values(),
      ...it.injectables.values(),
      ...it.controllers.values(),
    ]),
  );
  // Nest begins a module's controllers only after its providers, so look again after each round.
  for (;;) {
    const begun = [...waiting].filter((wrapper) => wrapper.settlementSignal);
    if (begun.length === 0) return false;
    begun.forEach((wrapper) => waiting.delete(wrapper));
    try {
      await Promise.all(begun.map(settled));
    } catch {
      return true;
    }
    await sleep(0);
  }
}

async function settled(wrapper: Wrapper): Promise<void> {
  const error = await wrapper.settlementSignal?.asPromise();
  // Other scopes are made again and again, and their errors fail one request only.
  if (error && !wrapper.isTransient && wrapper.isDependencyTreeStatic()) throw error as Error;
}
