import { existsSync } from 'node:fs';
import { isBuiltin } from 'node:module';

/** Whether an import names a package that this app has not installed. */
export function isMissing(name) {
  const [packageName] = /^(@[^/]+\/)?\w[^/]*/.exec(name) ?? [];
  return Boolean(packageName) && !isBuiltin(name) && !existsSync(`node_modules/${packageName}`);
}
