import { describe, it } from '@jest/globals';

const isPosix = process.platform !== 'win32';

/** For signals that a process can catch or be paused by, file modes, links and shell tools. */
export const describeOnPosix = isPosix ? describe : describe.skip;
export const itOnPosix = isPosix ? it : it.skip;
