// For `node --import`. Nest and the library lie in the top folder and the transports in this one,
// so a package that is not found is looked for in both.
import { register } from 'node:module';
import { isMainThread } from 'node:worker_threads';

if (isMainThread) register(import.meta.url);

const top = new URL('../../../../package.json', import.meta.url).href;

export function resolve(specifier, context, next) {
  const from = (parentURL) => () => next(specifier, { ...context, parentURL });
  return next(specifier, context)
    .catch(from(import.meta.url))
    .catch(from(top));
}
