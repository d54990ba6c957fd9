import { execFile, spawn } from 'node:child_process';
import { createHash, randomUUID } from 'node:crypto';
import { once } from 'node:events';
import {
  existsSync,
  mkdtempSync,
  readdirSync,
  readFileSync,
  renameSync,
  rmSync,
  writeFileSync,
} from 'node:fs';
import { tmpdir } from 'node:os';
import { join, resolve } from 'node:path';
import { pathToFileURL } from 'node:url';
import { promisify } from 'node:util';
import { Worker } from 'node:worker_threads';
import { it } from '@jest/globals';
import { releasedPackage } from './released.js';
import { find } from './servers.js';

export const CHILD = resolve('test/support/child.js');
export const LOCK_FOLDERS = ['/tmp', '/var/tmp'];

/** Real processes with a namespace and a state folder of their own, outside any test runner. */
export class Host {
  readonly folder = mkdtempSync(join(tmpdir(), 'snowflake-host-'));
  readonly stateFolder = join(this.folder, 'nestjs-snowflake-id');
  readonly env = {
    PATH: process.env.PATH,
    XDG_STATE_HOME: this.folder,
    TMPDIR: this.folder,
    // Windows has its own names for the temporary folder, and opens no socket without its root.
    TEMP: this.folder,
    SystemRoot: process.env.SystemRoot,
    SNOWFLAKE_NAMESPACE: randomUUID(),
  };
  private readonly children = [];

  /** Runs a test on a new host, and ends all that it started. */
  static test(body) {
    // No named parameter: Jest would take it for a `done` callback.
    return async (...args) => {
      const host = new Host();
      try {
        await body(host, ...args);
      } finally {
        await Promise.all(host.children.map((child) => child.kill()));
        rmSync(host.folder, { recursive: true, force: true, maxRetries: 5 });
        host.removeLockFiles();
      }
    };
  }

  /**
   * Boots a generator in a new process or `thread`. `released` takes the released build, `command`
   * replaces Node, and the rest goes to child.js.
   */
  start(options = {}, how = {}) {
    const { env, thread, released, command = [process.execPath], ...rest } = how;
    const entry = released && pathToFileURL(join(releasedPackage(), 'dist/esm/standalone.js')).href;
    const setup = { options, entry: entry || undefined, ...rest };
    const common = { env: { ...this.env, ...env } };
    if (thread)
      return this.adopt(new Worker(CHILD, { ...common, execArgv: [], workerData: setup }));
    const [program, ...args] = [...command, CHILD, JSON.stringify(setup)];
    const stdio = ['ignore', 'inherit', 'inherit', 'ipc'];
    return this.adopt(spawn(program, args, { ...common, stdio }));
  }

  /** Takes IDs in a new process, from sequence 0, and kills it. */
  async run(options, count, how = {}) {
    const child = await this.start({ sequenceStart: 'zero', ...options }, how);
    const taken = await child.call('take', count);
    await child.kill();
    return { ...taken, lines: child.lines };
  }

  /** Runs a module's code to its end, and gives what it printed. */
  async evaluate(code) {
    const args = ['--input-type=module', '-e', code];
    return (await promisify(execFile)(process.execPath, args, { env: this.env })).stdout.trim();
  }

  async adopt(handle) {
    const exited = once(handle, 'exit');
    const child = {
      handle,
      async call(command, argument?) {
        handle[handle.postMessage ? 'postMessage' : 'send']([command, argument]);
        const [{ result, error }] = await once(handle, 'message');
        if (error) throw Object.assign(new Error(), error);
        return result;
      },
      kill() {
        void (handle.terminate ? handle.terminate() : (handle.process ?? handle).kill('SIGKILL'));
        return exited;
      },
    };
    this.children.push(child);
    await once(handle, 'message');
    return { ...child, ...(await child.call('boot')) };
  }

  timestampFiles() {
    return readdirSync(this.stateFolder).map((name) => join(this.stateFolder, name));
  }

  savedUntilMs() {
    return Number(readFileSync(this.timestampFiles()[0], 'utf8').split(' ')[1]);
  }

  /** The name of a worker ID's lock, as the stored format has it. */
  lockName(node) {
    const digest = createHash('sha256').update(this.env.SNOWFLAKE_NAMESPACE).digest('hex');
    return `snowflake-id-${digest.slice(0, 32)}-${node}`;
  }

  /** The lock on macOS leaves its files behind. */
  removeLockFiles() {
    for (const folder of LOCK_FOLDERS.filter((path) => existsSync(path))) {
      const ours = readdirSync(folder).filter((name) => name.startsWith(this.lockName('')));
      for (const name of ours) rmSync(join(folder, name));
    }
  }

  /** Steps the wall clock of processes started with the variables that it returns. */
  setClock(offset) {
    const file = join(this.folder, 'faketime');
    writeFileSync(`${file}.new`, `${offset}\n`);
    renameSync(`${file}.new`, file);
    return {
      LD_PRELOAD: find('libfaketimeMT.so.1'),
      FAKETIME_TIMESTAMP_FILE: file,
      FAKETIME_NO_CACHE: '1',
      FAKETIME_DONT_FAKE_MONOTONIC: '1',
    };
  }
}

/** Four IDs a tick, so a short burst borrows far. */
export const BORROWING = {
  layout: { timestampBits: 41, workerBits: 10, sequenceBits: 2 },
  onSequenceExhausted: 'borrow-future',
};

/** A test with a host of its own, which runs beside the others. */
export const hostTest = (name, body) => it.concurrent(name, Host.test(body));

export const workerIds = (children) => children.map(({ workerId }) => workerId);
