// Real servers for tests, the chaos run and benchmarks: each in a temporary folder, on loopback.
import { execFile, spawn } from 'node:child_process';
import { once } from 'node:events';
import { chownSync, existsSync, mkdtempSync, readdirSync, rmSync, writeFileSync } from 'node:fs';
import { createServer } from 'node:net';
import { tmpdir } from 'node:os';
import { delimiter, join, resolve } from 'node:path';
import { setTimeout as sleep } from 'node:timers/promises';
import { promisify } from 'node:util';

const within = (parent, child) =>
  existsSync(parent) ? readdirSync(parent).map((name) => join(parent, name, child)) : [];

/** Debian has no MongoDB, so `.ci/run` installs conda-forge's here. */
export const MONGO_PREFIX = 'node_modules/.cache/mongodb';

// Debian keeps these programs off an ordinary user's PATH.
const FOLDERS = [
  ...within('/usr/lib/postgresql', 'bin'),
  ...process.env.PATH.split(delimiter),
  '/usr/sbin',
  resolve(MONGO_PREFIX, 'bin'),
  ...within('/usr/lib', 'faketime'),
];

/** The file that each package is known by. */
export const PROGRAMS = {
  'redis-server': 'redis-server',
  postgresql: 'initdb',
  'mariadb-server': 'mariadbd',
  pgbouncer: 'pgbouncer',
  faketime: 'libfaketimeMT.so.1',
  chromium: 'chromium',
  mongodb: 'mongod',
};

export const find = (file) => FOLDERS.map((folder) => join(folder, file)).find(existsSync);

export const isInstalled = (name) => Boolean(find(PROGRAMS[name]));

export async function freePort() {
  const server = createServer().listen(0, '127.0.0.1');
  await once(server, 'listening');
  const { port } = server.address();
  await once(server.close(), 'close');
  return port;
}

/** PostgreSQL and PgBouncer refuse to run as root. */
export const ordinaryUser = process.getuid?.() === 0 ? { uid: 65534, gid: 65534 } : {};

class Server {
  constructor(port, user = {}) {
    this.port = port;
    this.folder = mkdtempSync(join(tmpdir(), 'snowflake-server-'));
    this.options = { ...user, cwd: this.folder };
    if (user.uid) chownSync(this.folder, user.uid, user.gid);
  }

  run(program, args) {
    return promisify(execFile)(find(program), args, this.options);
  }

  /** Starts it, again after `kill` too, and waits until its log matches `ready`. */
  async start(command = this.command) {
    this.command = command;
    const [program, args, ready] = command;
    const child = (this.child = spawn(find(program), args, this.options));
    let [log, isReady] = ['', false];
    for (const stream of [child.stdout, child.stderr]) {
      stream.on('data', (text) => {
        log = log.slice(-10_000) + text;
        isReady ||= ready.test(log);
      });
    }
    for (let waitedMs = 0; !isReady; waitedMs += 20) {
      if (child.exitCode !== null || waitedMs > 50_000) throw new Error(`${program}: ${log}`);
      await sleep(20);
    }
    return this;
  }

  /** Ends it as a crash would, and keeps its files. */
  async kill() {
    if (this.child.exitCode !== null || this.child.signalCode !== null) return;
    // PostgreSQL's children outlive a SIGKILL of their parent. SIGQUIT is its own way to crash.
    this.child.kill(this.command[0] === 'postgres' ? 'SIGQUIT' : 'SIGKILL');
    await once(this.child, 'exit');
  }

  async stop() {
    await this.kill();
    rmSync(this.folder, { recursive: true, force: true, maxRetries: 5 });
  }
}

export async function startRedis(...flags) {
  const server = new Server(await freePort());
  server.url = `redis://127.0.0.1:${server.port}`;
  const args = ['--bind', '127.0.0.1', '--port', `${server.port}`, '--save', '', ...flags];
  return server.start(['redis-server', args, /Ready to accept connections/]);
}

export async function startPostgres(...flags) {
  const server = new Server(await freePort(), ordinaryUser);
  server.url = `postgres://postgres@127.0.0.1:${server.port}/postgres`;
  await server.run('initdb', [
    '-D',
    'data',
    '-U',
    'postgres',
    '-A',
    'trust',
    '-E',
    'UTF8',
    '--no-sync',
    '--no-locale',
  ]);
  const args = ['-D', 'data', '-h', '127.0.0.1', '-p', `${server.port}`, '-k', '', ...flags];
  return server.start(['postgres', args, /ready to accept connections/]);
}

export async function startMariaDb(...flags) {
  const server = new Server(await freePort(), ordinaryUser);
  server.url = `mysql://root@127.0.0.1:${server.port}/test`;
  const common = [
    '--no-defaults',
    `--datadir=${server.folder}/data`,
    `--tmpdir=${server.folder}`,
    '--innodb-log-file-size=8M',
  ];
  await server.run('mariadb-install-db', [...common, '--auth-root-authentication-method=normal']);
  const address = [
    '--bind-address=127.0.0.1',
    `--port=${server.port}`,
    `--socket=${server.folder}/socket`,
  ];
  return server.start(['mariadbd', [...common, ...address, ...flags], /ready for connections/]);
}

export async function startMongo(...flags) {
  const server = new Server(await freePort());
  server.url = `mongodb://127.0.0.1:${server.port}/test`;
  const address = ['--bind_ip', '127.0.0.1', '--port', `${server.port}`, '--nounixsocket'];
  const args = ['--dbpath', server.folder, '--wiredTigerCacheSizeGB', '0.25', ...address, ...flags];
  return server.start(['mongod', args, /Waiting for connections/]);
}

/** Transaction pooling over two connections to a server from `startPostgres`. */
export async function startPgBouncer(postgres) {
  const server = new Server(await freePort(), ordinaryUser);
  server.url = postgres.url.replace(`:${postgres.port}`, `:${server.port}`);
  const settings = `[databases]
postgres = host=127.0.0.1 port=${postgres.port} user=postgres
[pgbouncer]
listen_addr = 127.0.0.1
listen_port = ${server.port}
unix_socket_dir =
auth_type = any
pool_mode = transaction
default_pool_size = 2
`;
  writeFileSync(join(server.folder, 'pgbouncer.ini'), settings);
  return server.start(['pgbouncer', ['pgbouncer.ini'], /process up/]);
}
