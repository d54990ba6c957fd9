// A real process or thread on the built package. It boots one generator and obeys its parent.
import cluster from 'node:cluster';
import { parentPort, workerData } from 'node:worker_threads';

const setup = workerData ?? JSON.parse(process.argv[2]);
const { options, lease, entry = 'nestjs-snowflake-id/core', preload, inNest } = setup;
const port = parentPort ?? process;
const send = (message) => (parentPort ? parentPort.postMessage(message) : process.send(message));
// As in containers, where every process is PID 1.
Object.defineProperty(process, 'pid', { value: 1 });
const lines = [];
const keep = (line) => void lines.push(line);
const log = { log: keep, warn: keep, error: keep };
let ids;
let app;

async function bootNest() {
  const { NestFactory } = await import('@nestjs/core');
  const { SnowflakeModule, SnowflakeService } = await import('nestjs-snowflake-id');
  const root = { module: class App {}, imports: [SnowflakeModule.forRoot(options)] };
  app = await NestFactory.createApplicationContext(root, { logger: log, abortOnError: false });
  return app.get(SnowflakeService);
}

const { createGenerator } = await import(entry);
if (preload) (await import(preload.module)).default(preload);

const COMMANDS = {
  async boot() {
    if (lease) {
      const { DRIVERS } = await import('./drivers.js');
      options.workerId = (await DRIVERS[lease.driver].connect(lease.url)).lease(lease.options);
    }
    ids = await (inNest ? bootNest() : createGenerator(options, log));
    return { ...ids.status(), lines, inCluster: cluster.isWorker };
  },
  take(count) {
    const before = Date.now();
    const list = Array.from({ length: count }, () => ids.nextId());
    return { list, before, after: Date.now(), ...ids.parse(list.at(-1)) };
  },
  block: (ms) => void Atomics.wait(new Int32Array(new SharedArrayBuffer(4)), 0, 0, ms),
  status: () => ({ ...ids.status(), lines }),
  close: () => ids.close(),
  shutDown: () => app.close(),
};

port.on('message', async ([command, argument]) => {
  try {
    send({ result: await COMMANDS[command](argument) });
  } catch ({ name, code, message }) {
    send({ error: { name, code, message } });
  }
});
send({});
