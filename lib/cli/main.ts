#!/usr/bin/env node
import { SnowflakeError } from '../format/error.js';
import { run } from './commands.js';
import { printable } from './output.js';

/** Resolves once the text has left this process, so a slow reader slows the command down. */
function write(stream: NodeJS.WriteStream, text: string): Promise<void> {
  return new Promise((resolve, reject) => {
    stream.write(text, (error) => (error ? reject(error) : resolve()));
  });
}

function warn(message: string): Promise<void> {
  // A message can quote a store or a file.
  const text = message.split('\n').map(printable).join('\n');
  // If standard error is closed too, only the exit code can report a fault.
  return write(process.stderr, `snowflake-id: ${text}\n`).catch(() => undefined);
}

function fail(message: string): Promise<void> {
  process.exitCode = 1;
  return warn(message);
}

async function main(): Promise<void> {
  // Each write gets its own error, so the streams' events only need to be heard.
  for (const stream of [process.stdout, process.stderr]) stream.on('error', () => undefined);
  try {
    for await (const output of run(process.argv.slice(2))) {
      if (typeof output === 'string') await write(process.stdout, output);
      else await ('fault' in output ? fail(output.fault) : warn(output.warning));
    }
  } catch (error) {
    const { code, message } = error as NodeJS.ErrnoException;
    if (code === undefined) throw error;
    // A reader such as `head` has had enough. A socket says so with a reset.
    if (code === 'EPIPE' || code === 'ECONNRESET') return;
    await fail(error instanceof SnowflakeError ? `${message} (${code})` : message);
  }
}

void main();
