// A script that boots from its environment, prints one line, and closes nothing.
import Module, { createRequire } from 'node:module';
import { setTimeout as sleep } from 'node:timers/promises';
import { createGenerator } from 'nestjs-snowflake-id/core';

// As in an app that has not installed these packages.
const hidden = process.env.HIDE?.split(',') ?? [];
const { require: load } = Module.prototype;
Module.prototype.require = function (name) {
  return load.call(this, hidden.includes(name) ? `${name}/not-installed` : name);
};

const ids = await createGenerator();
const files = Object.keys(createRequire(import.meta.url).cache);
const drivers = ['ioredis', 'redis', 'pg', 'mysql2', 'mongodb'].filter((name) =>
  files.some((file) => file.replaceAll('\\', '/').includes(`/node_modules/${name}/`)),
);
console.log(JSON.stringify({ lease: ids.status().lease, drivers }));
await sleep(Number(process.env.LINGER_MS ?? 0));
