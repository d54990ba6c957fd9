// CommonJS in both builds, so that the optional package can be looked for without `await`.

/** Terminus 10 takes any report that is returned as healthy. Later versions read its `status`. */
export function terminusNeedsError(): boolean {
  try {
    // eslint-disable-next-line @typescript-eslint/no-require-imports
    return parseInt((require('@nestjs/terminus/package.json') as { version: string }).version) < 11;
  } catch {
    return false;
  }
}
