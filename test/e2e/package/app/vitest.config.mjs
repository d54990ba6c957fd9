import { createRequire } from 'node:module';
import { isMissing } from './is-missing.mjs';

// Vite would give the app another build of graphql 16 than Node gives every library.
const alias = isMissing('graphql')
  ? {}
  : { graphql: createRequire(import.meta.url).resolve('graphql') };

export default { test: { alias, globals: true, include: ['test/*.spec.ts'] } };
