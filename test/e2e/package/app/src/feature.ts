import type { INestApplication, ModuleMetadata } from '@nestjs/common';

/** One thing that a user's app does with the library, and the check that it works. */
export interface Feature {
  module?: ModuleMetadata;
  setUp?(app: INestApplication): void;
  check(app: INestApplication): void | Promise<void>;
}

/** A GET, or a POST if there is a body. */
export async function send(app: INestApplication, path: string, body?: object) {
  const headers = { 'content-type': 'application/json' };
  const post = body && { method: 'POST', headers, body: JSON.stringify(body) };
  const response = await fetch(`${await app.getUrl()}${path}`, post);
  return { status: response.status, body: JSON.parse(await response.text()) };
}
