// What the library costs a route, against the same route under a no-op interceptor.
// The routes to compare are in one server process, and short rounds go to each in turn, so that a
// slow spell of the machine falls on all alike. Throughput is requests per second of its CPU time.
import { fork } from 'node:child_process';
import { once } from 'node:events';
import { connect } from 'node:net';
import { fileURLToPath } from 'node:url';
import { freshEnvironment, median } from './child.js';

const PLATFORMS = ['Express', 'Fastify'];
const WAYS = { SnowflakeInterceptor: 'interceptor', '@StampIds()': 'stamp-ids' };
const PIPES = { 'no pipe': 'bare', 'a ValidationPipe': 'validated' };
const REPLIES = { 'no bigint': 'strings', 'a bigint in each row': 'bigints' };
const ORDER = { note: 'Leave it at the door', items: [{ sku: 'tea' }, { sku: 'cup' }] };

/** In each round, every route gets `requests` requests on each of its connections. */
const SMALL = { connections: 8, requests: 10, warmUpMs: 4500, timedMs: 6000 };
const LOADS = {
  10: { ...SMALL, warmUpMs: 2500, timedMs: 3000 },
  1000: { connections: 2, requests: 10, warmUpMs: 1000, timedMs: 4000 },
  100_000: { connections: 1, requests: 2, warmUpMs: 1000, timedMs: 5000 },
};

/** Sends one request at a time on a kept-alive socket. */
function post(socket, path, count) {
  const body = JSON.stringify(ORDER);
  const request =
    `POST /${path} HTTP/1.1\r\nHost: localhost\r\nContent-Type: application/json\r\n` +
    `Content-Length: ${body.length}\r\n\r\n${body}`;
  let bytesLeft = 0;
  return new Promise((resolve, reject) => {
    socket.removeAllListeners('data').on('data', (chunk) => {
      if (bytesLeft === 0) {
        const start = chunk.toString('latin1', 0, 1000);
        if (!/^HTTP\/1.1 201 .*"id":"\d{19}"/s.test(start)) reject(new Error(`Got: ${start}`));
        bytesLeft = start.indexOf('\r\n\r\n') + 4 + Number(/content-length: (\d+)/i.exec(start)[1]);
      }
      if ((bytesLeft -= chunk.length) > 0) return;
      if (--count > 0) socket.write(request);
      else resolve();
    });
    socket.write(request);
  });
}

/** Times each `[port, path]`, and gives a function that compares two of them by their index. */
async function race(ask, targets, { connections, requests, warmUpMs, timedMs }) {
  const sockets = targets.map(([port]) =>
    Array.from({ length: connections }, () => connect(port, '127.0.0.1')),
  );
  const roundsFor = async (ms) => {
    const rounds = [];
    for (const end = Date.now() + ms; Date.now() < end;) {
      const round = [];
      for (const turn of targets.keys()) {
        const at = (turn + rounds.length) % targets.length;
        const before = await ask('cpu');
        await Promise.all(sockets[at].map((socket) => post(socket, targets[at][1], requests)));
        round[at] = ((await ask('cpu')) - before) / (connections * requests);
      }
      rounds.push(round);
    }
    return rounds;
  };
  await roundsFor(warmUpMs);
  const rounds = await roundsFor(timedMs);
  for (const socket of sockets.flat()) socket.destroy();
  return (at, baseline) => ({
    ratio: median(rounds.map((round) => round[baseline] / round[at])),
    cpuUs: median(rounds.map((round) => round[at])),
  });
}

async function withServer(args, work) {
  const script = fileURLToPath(new URL('route-server.js', import.meta.url));
  const server = fork(script, args, { env: freshEnvironment() });
  const answer = async () => (await once(server, 'message'))[0];
  const failed = once(server, 'exit').then(([code]) => {
    throw new Error(`The server exited with ${code}.`);
  });
  const ask = (question) => server.send(question) && answer();
  try {
    return await Promise.race([failed, answer().then((ports) => work(ask, ...ports))]);
  } finally {
    server.kill();
  }
}

/** A stamped route in each of eight set-ups, as `{ name, cpuUs, ratio }`. */
export async function timeRoutes() {
  const paths = Object.values(PIPES).flatMap((pipe) =>
    ['no-op', ...Object.values(WAYS)].map((way) => `${pipe}/${way}`),
  );
  const rows = [];
  for (const platform of PLATFORMS) {
    const compare = await withServer([platform], (ask, port) =>
      race(
        ask,
        paths.map((path) => [port, path]),
        SMALL,
      ),
    );
    for (const [pipeName, pipe] of Object.entries(PIPES)) {
      for (const [wayName, way] of Object.entries(WAYS)) {
        const figures = compare(paths.indexOf(`${pipe}/${way}`), paths.indexOf(`${pipe}/no-op`));
        rows.push({ name: `${wayName} on ${platform}, with ${pipeName}`, ...figures });
      }
    }
  }
  return rows;
}

/** A route with nothing marked in an app with a lease, against an app without the module. */
export async function timeUnmarkedRoutes() {
  const rows = [];
  for (const platform of PLATFORMS) {
    const compare = await withServer([platform, 'lease'], (ask, ...ports) =>
      race(
        ask,
        ports.map((port) => [port, 'unmarked']),
        { ...SMALL, warmUpMs: 3000, timedMs: 4000 },
      ),
    );
    rows.push({ name: `Nothing marked on ${platform}, under a lease`, ...compare(1, 0) });
  }
  return rows;
}

/** The peak resident memory of a new server that has sent one reply ten times. */
const peakMbOf = (path) =>
  withServer(['Fastify'], async (ask, port) => {
    const socket = connect(port, '127.0.0.1');
    await post(socket, path, 10);
    socket.destroy();
    return ask('peakMb');
  });

/** Replies of each size on Fastify, as `{ name, cpuUs, ratio, peakMb, noOpPeakMb }`. */
export async function timeReplies() {
  const rows = [];
  for (const [count, load] of Object.entries(LOADS)) {
    const paths = ['no-op', ...Object.values(REPLIES)].map((kind) => `${count}/${kind}`);
    const compare = await withServer(['Fastify'], (ask, port) =>
      race(
        ask,
        paths.map((path) => [port, path]),
        load,
      ),
    );
    const noOpPeakMb = await peakMbOf(paths[0]);
    for (const [at, kind] of Object.keys(REPLIES).entries()) {
      const name = `${Number(count).toLocaleString('en')} rows with ${kind}`;
      rows.push({ name, ...compare(at + 1, 0), peakMb: await peakMbOf(paths[at + 1]), noOpPeakMb });
    }
  }
  return rows;
}

/** Nanoseconds for each item, by the number of items in the body. */
export const timeItems = () => withServer(['Express', 'wide'], (ask) => ask('items'));
