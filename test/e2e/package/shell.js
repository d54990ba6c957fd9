import { spawnSync } from 'node:child_process';

// A user's shell has none of our npm script's variables, which point back at the checkout.
const OURS = /^(SNOWFLAKE_|npm_(package|lifecycle|config_(local_prefix|loglevel))|NODE_PATH)/;
const inherited = Object.fromEntries(
  Object.entries(process.env).filter(([name]) => !OURS.test(name)),
);

/** Runs a program to its end and gives its output. On a failure, the error has all that it printed. */
export function run(cwd, program, args, env = {}) {
  const options = { cwd, env: { ...inherited, ...env }, encoding: 'utf8', timeout: 600_000 };
  const { status, error, stdout, stderr } = spawnSync(program, args, options);
  if (status === 0) return stdout;
  throw new Error(`${program} ${args.join(' ')}\n${error ?? stdout + stderr}`);
}

export const npm = (cwd, ...args) =>
  run(cwd, process.execPath, [process.env.npm_execpath, ...args]);
